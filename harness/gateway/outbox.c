#include "harness/gateway/outbox.h"

#include "harness/models/secrets.h"

#include <string.h>

static void discard(struct outbox *outbox, size_t index)
{
    struct parcel *parcel = &outbox->parcels[index];
    json_decref(parcel->body);
    free(parcel->error);
    memmove(parcel, parcel + 1, (--outbox->count - index) * sizeof *parcel);
}

void outbox_drop(struct outbox *outbox)
{
    while (outbox->count > 0)
        discard(outbox, 0);
}

/* The endpoint leaves signed reasoning as it came, whatever it quotes. No client may read a key there either. */
static void scrub(json_t *value)
{
    if (json_is_string(value)) {
        scoped(buffer) struct buffer text = { 0 };
        buffer_append(&text, json_string_value(value), json_string_length(value));
        secrets_scrub(&text);
        json_string_setn(value, buffer_text(&text), text.length);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        scrub(json_array_get(value, i));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        scrub(json_object_iter_value(at));
}

static bool send_parcel(struct parcel *parcel, struct client_request *request, const struct admission *admission)
{
    if (!parcel->body)
        return parcel->was_heard =
                   request_fail(request, &(struct api_error){ 400, parcel->error, parcel->is_context_full });
    scoped(buffer) struct buffer bytes = { 0 };
    if (request->glance.streams) {
        scoped(json) json_t *asked = must_have(json_copy(admission->body));
        if (admission->stream_options)
            json_object_set(asked, "stream_options", admission->stream_options);
        dialect_write_stream(&bytes, request->dialect, asked, parcel->body);
    } else {
        json_write(&bytes, parcel->body);
    }
    return parcel->was_heard = request_respond(request, &bytes);
}

bool outbox_send(struct outbox *outbox, struct client_request *request, const struct admission *admission,
                 struct parcel parcel)
{
    for (size_t i = outbox->count; i-- > 0;)
        if (outbox->parcels[i].was_heard)
            discard(outbox, i);
    if (outbox->count == MOST_PARCELS)
        discard(outbox, 0);
    json_t *scrubbed = json_deep_copy(parcel.body); /* a translator may share parts of it */
    scrub(scrubbed);
    json_decref(parcel.body);
    parcel.body = scrubbed;
    parcel.request = admission->digest;
    outbox->parcels[outbox->count] = parcel;
    return send_parcel(&outbox->parcels[outbox->count++], request, admission);
}

bool outbox_resend(struct outbox *outbox, struct client_request *request, const struct admission *admission)
{
    for (struct parcel *parcel = outbox->parcels; parcel < outbox->parcels + outbox->count; parcel++) {
        if (text_equal(parcel->request.hex, admission->digest.hex) && (!parcel->was_heard || request->is_retry)) {
            send_parcel(parcel, request, admission);
            return true;
        }
    }
    return false;
}
