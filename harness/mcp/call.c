#include "harness/mcp/call.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "harness/models/secrets.h"

enum { TICK_MS = 1000, USUAL_PAGE_ITEMS = 50, PAGE_BYTES = 40000 };

void session_send(struct session *session, json_t *message)
{
    HOLD(&session->output_lock);
    if (session->output >= 0 && !line_send(session->output, message)) {
        session->output = -1; /* half a line may have gone */
        interrupt_request();
    }
    json_decref(message);
}

void call_progress(struct mcp_call *call, double done, double total, const char *unit)
{
    if (!call->progress_token || done <= call->progress)
        return;
    call->progress = done;
    json_t *params = json_pack("{sO sf ss}", "progressToken", call->progress_token, "progress", done, "message", unit);
    if (total > 0)
        json_object_set_new(params, "total", json_real(total));
    session_send(call->session,
                 json_pack("{ss ss so}", "jsonrpc", "2.0", "method", "notifications/progress", "params", params));
}

int call_wait(struct mcp_call *call, int64_t deadline, struct error *err)
{
    struct hub *hub = &call->session->hub;
    if (call->is_cancelled || hub->is_closing)
        return error_set(err, ECANCELED, "%s", call->is_cancelled ? "it was cancelled" : "the server is closing");
    const int64_t now = clock_ms(), seconds = (now - call->began_at) / 1000;
    if (call->progress_token && !call->counts_progress && seconds > 0 && (double)seconds > call->progress) {
        pthread_mutex_unlock(&hub->lock);
        call_progress(call, (double)seconds, 0, "seconds waited");
        pthread_mutex_lock(&hub->lock);
    } else {
        hub_wait(hub, deadline - now < TICK_MS ? deadline : now + TICK_MS);
    }
    return 0;
}

int call_await_end(struct mcp_call *call, const struct child *child, int64_t deadline, struct error *err)
{
    HOLD(&call->session->hub.lock);
    while (!(child && child->has_ended) && clock_ms() < deadline)
        if (call_wait(call, deadline, err) < 0)
            return error_status(err);
    return 0;
}

int call_fail(struct mcp_call *call, const char *what, struct error *err)
{
    buffer_puts(&call->details, err->text);
    return error_set(err, EIO, "%s", what);
}

int call_blame(struct mcp_call *call, const struct child *child, const char *what, struct error *err)
{
    capture_write(&child->log, &call->details);
    return error_set(err, EIO, "%s; picket's exit status was %d", what, child->status);
}

struct page page_start(struct mcp_call *call, const char *key)
{
    const struct page page = { call->result, json_array(), .offset = json_get_integer(call->arguments, "offset", 0),
                               .limit = json_get_integer(call->arguments, "limit", USUAL_PAGE_ITEMS) };
    json_object_set_new(call->result, key, page.items);
    return page;
}

bool page_add(struct page *page, json_t *item)
{
    const int64_t count = (int64_t)json_array_size(page->items);
    page->bytes += json_dumpb(item, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY);
    if (count == page->limit || (count > 0 && page->bytes > PAGE_BYTES)) {
        json_object_set_new(page->result, "next_offset", json_integer(page->offset + count));
        json_decref(item);
        return false;
    }
    json_array_append_new(page->items, item);
    return true;
}

void page_of_list(struct mcp_call *call, const char *key, const json_t *list)
{
    struct page page = page_start(call, key);
    for (size_t i = (size_t)page.offset; i < json_array_size(list); i++)
        if (!page_add(&page, json_incref(json_array_get(list, i))))
            break;
}

json_t *call_text_part(struct span text, size_t skip, size_t most, size_t *next)
{
    scoped(buffer) struct buffer whole = { 0 };
    buffer_append(&whole, text.data, text.length);
    secrets_scrub(&whole);
    const struct span rest = span_tail(span_of_buffer(&whole), skip < whole.length ? whole.length - skip : 0);
    const struct span part = span_head(rest, most);
    if (next)
        *next = part.length < rest.length ? whole.length - rest.length + part.length : 0;
    return json_text(part);
}
