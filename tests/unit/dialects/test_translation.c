/* What a request becomes in another protocol, and what is refused. */
#include "harness/gateway/dialects/recall.h"
#include "harness/models/vendors.h"
#include "tests/unit/dialects/fixture.h"

static const char *const providers[] = { "openai-chat", "openai", "anthropic", "google" };

static struct translator *translator_for(const char *provider)
{
    const struct vendor *vendor = NULL;
    assert_ok(vendor_find(provider, &vendor, &err));
    return translator_new(vendor->protocol, (struct opening){ .model = "tiny", .provider = provider });
}

/* The request, which gets a first message if it has none; or else the fault, as a string. */
static json_t *translated(const struct dialect *dialect, const char *provider, const char *members,
                          const char *settings)
{
    json_t *request = parsed(test_format("{%s}", members)), *out = NULL;
    member_fill(request, dialect_protocol(dialect)->history_member,
                json_incref(parsed("[{'role':'user','content':'Hi.'}]")));
    struct translator *translator = translator_for(provider);
    int status = translate_request(translator, dialect, request, parsed(settings ? settings : "{}"), &out, &err);
    translator_free(translator);
    assert_true(status == 0 || status == -EINVAL);
    return keep(status < 0 ? json_text(span_of(err.text)) : out);
}

#define SCHEMA "{'type':'object','properties':{'n':{'type':'integer'}}}"
#define CHAT_TOOLS "'tools':[{'type':'function','function':{'name':'f','description':'F.','parameters':" SCHEMA "}}]"
#define STRICT_TOOLS "'tools':[{'type':'function','name':'f','strict':true}]"
#define ANTHROPIC_TOOLS "'tools':[{'name':'f','input_schema':" SCHEMA ",'cache_control':{'type':'ephemeral'}}]"
#define CHAT_FORMAT "'response_format':{'type':'json_schema','json_schema':{'name':'n','schema':" SCHEMA "}}"
#define PICTURE "{'type':'image','source':{'type':'base64','media_type':'image/png','data':'AAAA'}}"
#define PICTURED_RESULT                                                                                           \
    "'messages':[{'role':'user','content':'Hi.'},{'role':'assistant','content':[{'type':'tool_use','id':'a',"     \
    "'name':'f','input':{}}]},{'role':'user','content':[{'type':'tool_result','tool_use_id':'a','is_error':true," \
    "'content':[" PICTURE "]}]}]"
#define CHAT_MEDIA                                                                                                 \
    "'messages':[{'role':'user','content':[{'type':'image_url','image_url':{'url':'data:image/png;base64,AAAA'}}," \
    "{'type':'text','text':'And:'},{'type':'file','file':{'file_data':'data:application/pdf;base64,BBBB'}}]}]"
#define LATE_SYSTEM                                                                     \
    "'messages':[{'role':'system','content':'A.'},{'role':'developer','content':'B.'}," \
    "{'role':'user','name':'planner','content':'Hi.'},{'role':'system','content':'C.'}]"

static const struct carried {
    const struct dialect *dialect;
    const char *provider, *members;
    const char *path, *value; /* NULL if it is absent */
    const char *settings;
} carried[] = {
// clang-format off
#define ROW(dialect, provider, members, path, ...) { &dialect##_dialect, provider, members, path, .value = __VA_ARGS__ }
    ROW(chat, "anthropic", "'model':'other'", "model", "'tiny'"),
    ROW(chat, "anthropic", "", "max_tokens", "16384"),
    ROW(chat, "anthropic", "'max_completion_tokens':50", "max_tokens", "50"),
    ROW(chat, "anthropic", "'stop':'END'", "stop_sequences", "['END']"),
    ROW(chat, "anthropic", "'temperature':0,'top_p':1.0,'n':1,'seed':null,'presence_penalty':0.0,'user':'u'", "top_p", NULL),
    ROW(chat, "anthropic", "'reasoning_effort':'minimal'", "output_config", "{'effort':'low'}"),
    ROW(chat, "anthropic", "'reasoning_effort':'high'", "thinking", "{'type':'adaptive'}"),
    ROW(chat, "anthropic", "'reasoning_effort':'none'", "thinking", "{'type':'disabled'}"),
    ROW(chat, "anthropic", CHAT_TOOLS, "tools", "[{'name':'f','description':'F.','input_schema':" SCHEMA "}]"),
    ROW(chat, "anthropic", CHAT_TOOLS ",'tool_choice':'required'", "tool_choice", "{'type':'any'}"),
    ROW(chat, "anthropic", CHAT_TOOLS ",'tool_choice':'none','parallel_tool_calls':false", "tool_choice", "{'type':'none'}"),
    ROW(chat, "anthropic", CHAT_TOOLS ",'tool_choice':{'type':'function','function':{'name':'f'}},'parallel_tool_calls':false",
        "tool_choice", "{'type':'tool','name':'f','disable_parallel_tool_use':true}"),
    ROW(chat, "anthropic", "'tools':[],'tool_choice':'none','parallel_tool_calls':false", "tool_choice", NULL),
    ROW(chat, "anthropic", CHAT_FORMAT, "output_config.format", "{'type':'json_schema','schema':" SCHEMA "}"),
    ROW(chat, "anthropic", LATE_SYSTEM, "system", "'A.\\n\\nB.'"),
    ROW(chat, "anthropic", LATE_SYSTEM, "messages",
        "[{'role':'user','content':[{'type':'text','text':'planner: Hi.'},{'type':'text','text':'C.'}]}]"),
    ROW(chat, "anthropic", "'messages':[{'role':'system','content':'A.'}]", "messages.0.content.0.text", "'(no message)'"),
    ROW(chat, "anthropic", CHAT_MEDIA, "messages.0.content", "[" PICTURE ",{'type':'text','text':'And:'},"
        "{'type':'document','source':{'type':'base64','media_type':'application/pdf','data':'BBBB'}}]"),
    ROW(chat, "openai", LATE_SYSTEM, "input.1", "{'role':'system','content':'C.'}"),
    ROW(chat, "openai", "'max_tokens':1", "max_output_tokens", "16"),
    ROW(chat, "openai", "'verbosity':'low'," CHAT_FORMAT, "text",
        "{'verbosity':'low','format':{'type':'json_schema','name':'n','schema':" SCHEMA "}}"),
    ROW(chat, "openai", CHAT_TOOLS ",'tool_choice':{'type':'function','function':{'name':'f'}}", "tool_choice",
        "{'type':'function','name':'f'}"),
    ROW(chat, "openai", CHAT_MEDIA, "input.0.content", "[{'type':'input_image','detail':'auto','image_url':"
        "'data:image/png;base64,AAAA'},{'type':'input_text','text':'And:'},{'type':'input_file','filename':"
        "'document.pdf','file_data':'data:application/pdf;base64,BBBB'}]"),
    ROW(chat, "openai", "'messages':[{'role':'assistant','content':'A.'}]", "input", "[{'role':'assistant','content':'A.'}]"),
    ROW(chat, "google", "'max_tokens':9,'temperature':0.5,'top_p':0.25,'seed':3,'stop':['E'],'presence_penalty':1,"
        "'frequency_penalty':2,'reasoning_effort':'max'", "generationConfig", "{'maxOutputTokens':9,'temperature':0.5,"
        "'topP':0.25,'seed':3,'stopSequences':['E'],'presencePenalty':1,'frequencyPenalty':2,"
        "'thinkingConfig':{'thinkingLevel':'high'}}"),
    ROW(chat, "google", CHAT_FORMAT, "generationConfig",
        "{'responseMimeType':'application/json','responseJsonSchema':" SCHEMA "}"),
    ROW(chat, "google", "'messages':[{'role':'assistant','content':'A.'},{'role':'user','content':'B.'}]",
        "contents.0", "{'role':'user','parts':[{'text':'(no message)'}]}"),
    ROW(responses, "openai-chat", STRICT_TOOLS, "tools.0.function",
        "{'name':'f','description':'','strict':true,'parameters':{'type':'object','properties':{}}}"),
    ROW(responses, "openai-chat", STRICT_TOOLS ",'tool_choice':{'type':'function','name':'f'}", "tool_choice",
        "{'type':'function','function':{'name':'f'}}"),
    ROW(responses, "openai-chat", "'text':{'format':{'type':'json_schema','name':'n','schema':{}}}", "response_format",
        "{'type':'json_schema','json_schema':{'name':'n','schema':{}}}"),
    ROW(responses, "openai-chat", "'max_output_tokens':20,'store':false,'include':['reasoning.encrypted_content']",
        "max_completion_tokens", "20"),
    ROW(responses, "ollama", "'max_output_tokens':20", "max_tokens", "20"),
    ROW(responses, "anthropic", STRICT_TOOLS, "tools.0.strict", "true"),
    ROW(responses, "google", STRICT_TOOLS, "toolConfig.functionCallingConfig", "{'mode':'VALIDATED'}"),
    ROW(responses, "google", "'reasoning':{'effort':'low','summary':'auto'}", "generationConfig.thinkingConfig",
        "{'thinkingLevel':'low','includeThoughts':true}"),
    ROW(anthropic, "openai", "'thinking':{'type':'enabled','budget_tokens':4096}", "reasoning", "{'effort':'medium'}"),
    ROW(anthropic, "openai", "'thinking':{'type':'adaptive'},'output_config':{'effort':'max'}", "reasoning", "{'effort':'max'}"),
    ROW(anthropic, "openai", PICTURED_RESULT, "input.2.output.0.image_url", "'data:image/png;base64,AAAA'"),
    ROW(anthropic, "openai-chat", "'thinking':{'type':'disabled'}", "reasoning_effort", "'none'"),
    ROW(anthropic, "openai-chat", ANTHROPIC_TOOLS ",'tool_choice':{'type':'auto','disable_parallel_tool_use':true}",
        "parallel_tool_calls", "false"),
    ROW(anthropic, "openai-chat", ANTHROPIC_TOOLS ",'tool_choice':{'type':'any'}", "tool_choice", "'required'"),
    ROW(anthropic, "openai-chat", "'output_config':{'format':{'type':'json_schema','schema':{}}}",
        "response_format.json_schema", "{'name':'reply','schema':{},'strict':true}"),
    ROW(anthropic, "openai-chat", PICTURED_RESULT, "messages.3",
        "{'role':'user','content':[{'type':'image_url','image_url':{'url':'data:image/png;base64,AAAA'}}]}"),
    ROW(anthropic, "google", PICTURED_RESULT, "contents.2.parts.0.functionResponse.response", "{'error':'[image]'}"),
    ROW(anthropic, "google", PICTURED_RESULT, "contents.3.parts", "[{'inlineData':{'mimeType':'image/png','data':'AAAA'}}]"),
    ROW(anthropic, "google", "'top_k':5,'thinking':{'type':'enabled','budget_tokens':2000}", "generationConfig",
        "{'topK':5,'thinkingConfig':{'thinkingBudget':2000,'includeThoughts':true}}"),
    ROW(anthropic, "google", ANTHROPIC_TOOLS ",'tool_choice':{'type':'tool','name':'f'}",
        "toolConfig.functionCallingConfig", "{'mode':'ANY','allowedFunctionNames':['f']}"),

    /* The operator's settings win, under any of their names. */
    ROW(chat, "anthropic", "'max_tokens':50", "max_tokens", "16384", "{'max_tokens':16384}"),
    ROW(chat, "anthropic", "'reasoning_effort':'low'", "output_config", "{'effort':'max'}", "{'effort':'max'}"),
    ROW(chat, "anthropic", "'reasoning_effort':'none'", "thinking", NULL, "{'effort':'max'}"),
    ROW(chat, "anthropic", "'reasoning_effort':'low'", "output_config", NULL, "{'thinking':{'type':'disabled'}}"),
    ROW(chat, "anthropic", CHAT_TOOLS ",'tool_choice':{'type':'function','function':{'name':'f'}}", "tool_choice",
        "{'type':'auto'}", "{'tool_choice':{'type':'auto'}}"),
    ROW(chat, "anthropic", "'temperature':0", "temperature", NULL, "{'thinking':{'type':'adaptive'}}"),
    ROW(chat, "anthropic", "'max_tokens':50", "max_tokens", "2050", "{'thinking':{'type':'enabled','budget_tokens':2000}}"),
    ROW(chat, "anthropic", "", "tool_choice", NULL, "{'tool_choice':{'type':'auto'}}"),
    ROW(chat, "anthropic", "'seed':1", "seed", NULL, "{'seed':null}"),
    ROW(chat, "openai", "'max_tokens':50", "max_output_tokens", "70", "{'max_completion_tokens':70}"),
    ROW(chat, "openai", "", "prompt_cache_key", NULL, "{'prompt_cache_key':null}"),
    ROW(chat, "google", "'temperature':1,'max_tokens':5,'reasoning_effort':'low'", "generationConfig",
        "{'temperature':0,'thinkingConfig':{'thinkingBudget':9}}",
        "{'temperature':0,'maxOutputTokens':null,'thinking_budget':9}"),
    ROW(anthropic, "openai-chat", "'max_tokens':50", "max_completion_tokens", NULL, "{'max_tokens':70}"),
    ROW(anthropic, "openai-chat", "'output_config':{'effort':'low'}", "reasoning_effort", NULL, "{'reasoning':{}}"),
    // clang-format on
};

TEST(what_a_client_asks_for_is_carried_over)
{
    for (const struct carried *row = carried; row < carried + COUNT_OF(carried); row++) {
        const json_t *request = translated(row->dialect, row->provider, row->members, row->settings);
        const char *wanted = row->value ? written(parsed(row->value)) : "absent";
        if (json_is_string(request) || !text_equal(written(at(request, row->path)), wanted))
            FAIL("%s: expected %s at %s in %s", row->members, wanted, row->path, written(request));
    }
}

#define HI "{'role':'user','content':'Hi.'}"
#define CALL "{'role':'assistant','tool_calls':[{'id':'a','function':{'name':'f','arguments':'{}'}}]}"
#define RESULT "{'role':'tool','tool_call_id':'a','content':'x'}"

static const struct refused {
    const struct dialect *dialect;
    const char *provider, *members, *fault;
} refused[] = {
    { &chat_dialect, "anthropic", "'seed':1", "'seed' cannot be translated for this model's API" },
    { &chat_dialect, "anthropic", "'presence_penalty':0.5", "'presence_penalty' cannot" },
    { &chat_dialect, "anthropic", "'response_format':{'type':'json_object'}", "'response_format' cannot" },
    { &chat_dialect, "anthropic", "'logprobs':true", "'logprobs' cannot" },
    { &chat_dialect, "anthropic", "'novelty':1", "'novelty' cannot" },
    { &chat_dialect, "anthropic", "'max_tokens':'9'", "max_tokens: expected an integer" },
    { &chat_dialect, "anthropic", "'stop':7", "stop: expected a string or a list" },
    { &chat_dialect, "anthropic", "'tool_choice':'required'", "tool_choice: it demands a call" },
    { &chat_dialect, "anthropic", CHAT_TOOLS ",'tool_choice':{'type':'allowed_tools'}", "'tool_choice' cannot" },
    { &chat_dialect, "anthropic", "'messages':[" HI ",{'role':'assistant','content':'So'}]",
      "messages[1]: a history that" },
    { &chat_dialect, "openai", "'stop':['END']", "'stop' cannot" },
    { &chat_dialect, "openai", "'messages':[" HI "," CALL "," HI "]",
      "messages[1]: no result follows for the call 'a'" },
    { &chat_dialect, "openai", "'messages':[" RESULT "]", "messages[0]: no call of the reply before it awaits" },
    { &chat_dialect, "openai", "'messages':[" HI "," CALL "," RESULT "," RESULT "]", "messages[3]: no call" },
    { &chat_dialect, "openai", "'messages':[{'role':'user','content':[{'type':'input_audio'}]}]",
      "'input_audio' cannot" },
    { &chat_dialect, "openai", "'messages':[{'role':'user','content':[{'type':'tool_result'}]}]",
      "'tool_result' cannot" },
    { &chat_dialect, "openai",
      "'messages':[{'role':'user','content':[{'type':'image_url','image_url':{'url':'http://a.test/;base64,'}}]}]",
      "messages[0]: 'image_url' cannot" },
    { &chat_dialect, "google", CHAT_TOOLS ",'parallel_tool_calls':false", "'parallel_tool_calls' cannot" },
    { &responses_dialect, "anthropic", "'tools':[{'type':'custom','name':'f'}]", "tools[0]: 'custom' cannot" },
    { &responses_dialect, "anthropic", "'tools':[{'type':'function','name':'a.b'}]",
      "tools[0]: name: expected 1 to 64" },
    { &responses_dialect, "anthropic", "'tools':[{'type':'function','name':'f','parameters':{'title':'\\u0000'}}]",
      "tools[0]: a schema with a NUL" },
    { &responses_dialect, "anthropic", "'truncation':'auto'", "'truncation' cannot" },
    { &responses_dialect, "anthropic", "'reasoning':{'novelty':1}", "'reasoning.novelty' cannot" },
    { &responses_dialect, "anthropic", "'input':[{'type':'compaction'}," HI "]", "input[0]: 'compaction' cannot" },
    { &anthropic_dialect, "openai-chat", "'top_k':5", "'top_k' cannot" },
    { &anthropic_dialect, "openai-chat", "'tools':[{'type':'bash_20250124','name':'bash'}]", "'bash_20250124' cannot" },
    { &anthropic_dialect, "openai-chat", "'tools':[{'name':'f','defer_loading':true}]", "'defer_loading' cannot" },
    { &anthropic_dialect, "openai-chat", "'system':[" PICTURE "]", "the system prompt: 'image' cannot" },
    { &anthropic_dialect, "openai-chat", "'messages':[" HI ",{'role':'assistant','content':'So'}]",
      "ends with the assistant" },
};

TEST(what_cannot_be_carried_is_refused_by_name)
{
    for (const struct refused *row = refused; row < refused + COUNT_OF(refused); row++)
        assert_contains(written(translated(row->dialect, row->provider, row->members, NULL)), row->fault);
}

TEST(a_trial_keeps_one_key_for_the_cache)
{
    struct translator *translators[] = { translator_for("openai"), translator_for("openai") };
    const char *keys[3];
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        json_t *out = NULL;
        assert_ok(
            translate_request(translators[i / 2], &chat_dialect, parsed("{'messages':[" HI "]}"), NULL, &out, &err));
        keys[i] = json_get_string(keep(out), "prompt_cache_key");
    }
    assert_string_equal(keys[0], keys[1]);
    assert_string_not_equal(keys[0], keys[2]);
    translator_free(translators[0]);
    translator_free(translators[1]);
}

TEST(a_client_of_messages_reads_thinking_only_if_it_asked)
{
    read_body(&openai_chat_protocol, parsed("{'choices':[{'message':{'content':'A.','reasoning':'Hm.'}}]}"));
    assert_json(at(keep(dialect_write_reply(&anthropic_dialect, parsed("{}"), &reading.reply)), "content"),
                "[{'type':'text','text':'A.'}]");
    const json_t *asking = parsed("{'thinking':{'type':'adaptive'}}");
    assert_json(at(keep(dialect_write_reply(&anthropic_dialect, asking, &reading.reply)), "content.0.thinking"),
                "'Hm.'");
}

TEST(memory_is_bounded_and_keeps_what_requests_still_hold)
{
    enum { REPLY_BYTES = 64 << 10, REPLIES = 2 * RECALL_LIMIT / REPLY_BYTES };
    const json_t *body = keep(json_pack("{ss}", "content", repeated('x', REPLY_BYTES)));
    scoped(recall) struct recall recall = recall_start(&anthropic_target);
    for (size_t i = 0; i < REPLIES; i++) {
        recall_begin_request(&recall);
        assert_int_equal(recall_claim_text(&recall, span_of("0"), NULL) != NULL, i > 0);
        scoped(reply) struct reply reply = { 0 };
        buffer_printf(&reply.text, "%zu", i);
        recall_add(&recall, body, &reply, &(struct digest){ "context" });
        assert_in_range(recall.count, 1, RECALL_LIMIT / REPLY_BYTES + 1);
    }
    recall_begin_request(&recall);
    assert_null(recall_claim_text(&recall, span_of("1"), NULL));
    assert_non_null(recall_claim_text(&recall, span_of(test_format("%d", REPLIES - 100)), NULL));
}

static void gather(json_t *value, json_t *containers)
{
    if (json_array_size(value) + json_object_size(value) > 0)
        json_array_append(containers, value);
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach(value, key, member)
        gather(member, containers);
    for (size_t i = 0; i < json_array_size(value); i++)
        gather(json_array_get(value, i), containers);
}

static size_t draw(size_t count)
{
    static unsigned seed = 1;
    return (size_t)rand_r(&seed) % count;
}

/* Removes one member or item, or replaces it with an odd value or with a piece of another request. */
static void mutate(json_t *value, const json_t *spares)
{
    scoped(json) json_t *containers = json_array();
    gather(value, containers);
    if (json_array_size(containers) == 0)
        return;
    json_t *container = json_array_get(containers, draw(json_array_size(containers)));
    size_t index = draw(json_array_size(container) + json_object_size(container));
    void *member = json_object_iter(container);
    for (size_t i = 0; member && i < index; i++)
        member = json_object_iter_next(container, member);
    const json_t *pool = json_array_get(spares, draw(json_array_size(spares)));
    json_t *spare = draw(4) == 0 ? NULL : json_deep_copy(json_array_get(pool, draw(json_array_size(pool))));
    if (member)
        spare ? json_object_iter_set_new(container, member, spare)
              : json_object_del(container, json_object_iter_key(member));
    else
        spare ? json_array_insert_new(container, index, spare) : json_array_remove(container, index);
}

static json_t *mutant(const json_t *original, const json_t *spares)
{
    json_t *copy = json_deep_copy(original);
    for (size_t i = draw(4); i > 0; i--)
        mutate(copy, spares);
    return copy;
}

/* Takes a mutant of a reply through all that the gateway does with one, and returns its aside; or NULL. */
static json_t *play_reply(struct translator *translator, const struct protocol *protocol, const struct dialect *dialect,
                          const json_t *request, json_t *body)
{
    scoped(reply) struct reply reply = { 0 };
    scoped(json) json_t *used_ids = json_object();
    if (protocol->read_reply(body, &reply, &err) < 0)
        return NULL;
    reply_check_calls(&reply, used_ids, protocol->id_characters);
    scoped(json) json_t *response = protocol == dialect_protocol(dialect)
                                        ? json_incref(body)
                                        : translate_reply(translator, dialect, request, body, &reply);
    dialect_mend_reply(dialect, response, &reply);
    scoped(buffer) struct buffer stream = { 0 };
    dialect_write_stream(&stream, dialect, request, response);
    scoped(heap) struct span *results = must_calloc(reply.call_count + 1, sizeof *results);
    return dialect_write_aside(dialect, response, &reply, results);
}

/* Returns whether it was translated. What is must be JSON, and what is not must be refused. */
static bool play_request(struct translator *translator, const struct dialect *dialect, json_t *request)
{
    scoped(json) json_t *out = NULL;
    int status = translate_request(translator, dialect, request, NULL, &out, &err);
    assert_true(status == 0 ? json_is_object(out) : status == -EINVAL);
    scoped(history) struct history history = { 0 };
    if (history_read(dialect, request, &history, &err) < 0)
        return false;
    for (size_t i = 0; i < history.count; i++)
        if (history.items[i].role != SAID_ASSISTANT && draw(2))
            said_rewrite(dialect, &history.items[i], span_of("other"));
    scoped(history) struct history again = { 0 };
    assert_ok(history_read(dialect, request, &again, &err));
    assert_int_equal(again.count, history.count);
    for (size_t i = 0; i < history.count; i++)
        assert_string_equal(buffer_text(&again.items[i].text), buffer_text(&history.items[i].text));
    return status == 0;
}

TEST(no_mutant_of_a_request_or_a_reply_does_harm)
{
    enum { MUTANTS = 6000 };
    const struct protocol *const protocols[] = { &openai_chat_protocol, &openai_responses_protocol, &anthropic_protocol,
                                                 &gemini_protocol };
    const json_t *replies = parsed(
        "[{'choices':[{'message':{'content':'A.','reasoning':'R','tool_calls':[{'id':'a','function':{'name':'f',"
        "'arguments':'{}'}},{'id':'b','type':'custom','custom':{'name':'f','input':'x'}}]}}]},"
        "{'output':[{'type':'reasoning','encrypted_content':'e','summary':[{'type':'summary_text','text':'R'}]},"
        "{'type':'message','role':'assistant','content':[{'type':'output_text','text':'A.'}]},{'type':'function_call',"
        "'call_id':'a','name':'f','arguments':'{}'},{'type':'shell_call','call_id':'b','action':{}}]},"
        "{'content':[{'type':'thinking','thinking':'R','signature':'s'},{'type':'text','text':'A.'},"
        "{'type':'tool_use','id':'a','name':'f','input':{}},{'type':'tool_use','id':'b','name':'f','input':{}}]},"
        "{'candidates':[{'finishReason':'STOP','content':{'parts':[{'text':'A.'},{'thoughtSignature':'s',"
        "'functionCall':{'name':'f'}},{'functionCall':{'id':'b','name':'f','args':{}}}]}}]}]");
    json_t *seeds = keep(json_array()), *pieces = keep(json_array());
    for (const struct carried *row = carried; row < carried + COUNT_OF(carried); row++) {
        json_t *seed = parsed(test_format("{%s}", row->members));
        member_fill(seed, dialect_protocol(row->dialect)->history_member, json_deep_copy(parsed("[" HI "]")));
        json_array_append(seeds, seed);
    }
    gather(seeds, pieces);
    gather((json_t *)replies, pieces);
    const json_t *spares = keep(json_pack(
        "[O O]", pieces,
        parsed("[null,true,0,-1,1e300,'',' ','\\u0000','a\\u0000b','a',[],{},[[]],[null],'user','assistant','tool',"
               "'system','text','tool_use','tool_result','function_call','custom','shell_call_output','none',"
               "'MALFORMED_FUNCTION_CALL','data:;base64,','data:image/;base64,']")));
    struct translator *translators[COUNT_OF(protocols)];
    for (size_t i = 0; i < COUNT_OF(protocols); i++)
        translators[i] = translator_for(providers[i]);
    size_t accepted = 0;
    for (size_t i = 0; i < MUTANTS; i++) {
        size_t row = draw(COUNT_OF(carried)), target = draw(COUNT_OF(protocols));
        const struct dialect *dialect = carried[row].dialect;
        scoped(json) json_t *request = json_deep_copy(json_array_get(seeds, row));
        scoped(json) json_t *body = mutant(json_array_get(replies, target), spares);
        scoped(json) json_t *aside = play_reply(translators[target], protocols[target], dialect, request, body);
        json_array_extend(json_object_get(request, dialect_protocol(dialect)->history_member), aside);
        scoped(json) json_t *changed = mutant(request, spares);
        accepted += play_request(translators[target], dialect, changed);
    }
    assert_in_range(accepted, MUTANTS / 5, MUTANTS - MUTANTS / 5);
    for (size_t i = 0; i < COUNT_OF(protocols); i++)
        translator_free(translators[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(what_a_client_asks_for_is_carried_over),
        CASE(what_cannot_be_carried_is_refused_by_name),
        CASE(a_trial_keeps_one_key_for_the_cache),
        CASE(a_client_of_messages_reads_thinking_only_if_it_asked),
        CASE(memory_is_bounded_and_keeps_what_requests_still_hold),
        CASE(no_mutant_of_a_request_or_a_reply_does_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
