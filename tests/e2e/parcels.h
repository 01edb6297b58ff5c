/* Bundles that are put together from text, without picket's exporter, and so with any fault. */
#pragma once

#include "harness/bundle/bundle.h"
#include "tests/e2e/trials.h"

#include <archive.h>
#include <archive_entry.h>

struct part {
    const char *name;
    const char *listed; /* the contents that the manifest describes; NULL if it leaves the part out */
    const char *held;   /* those in the archive; NULL if it is not there */
    const char *link;
};

struct parcel {
    int version, format;
    const char *runs; /* JSON */
    struct part parts[40];
    size_t count;
};

static inline struct part *parcel_add(struct parcel *parcel, const char *name, const char *text)
{
    assert_in_range(parcel->count, 0, COUNT_OF(parcel->parts) - 1);
    parcel->parts[parcel->count] = (struct part){ name, text, .held = text };
    return &parcel->parts[parcel->count++];
}

static inline struct part *parcel_add_file(struct parcel *parcel, const char *text)
{
    return parcel_add(parcel, test_format("files/%s", digest_of(span_of(text)).hex), text);
}

static inline struct part *parcel_rows(struct parcel *parcel, const char *table)
{
    for (size_t i = 0; i < parcel->count; i++)
        if (text_equal(parcel->parts[i].name, test_format("rows/%s.jsonl", table)))
            return &parcel->parts[i];
    FAIL("no table %s", table);
}

/* With no row in any of the format's tables. */
static inline struct parcel parcel_start(int format, const char *runs)
{
    struct error err;
    struct parcel parcel = { 1, format, .runs = runs };
    sqlite3 *store = NULL;
    scoped(layout) struct layout layout = { 0 };
    assert_ok(database_open_scratch(&(struct schema){ current_schema.migrations, .version = format }, &store, &err));
    assert_ok(layout_read(store, &layout, &err));
    sqlite3_close(store);
    for (size_t i = 0; i < layout.count; i++)
        if (!text_equal(layout.tables[i].name, "content_rows"))
            parcel_add(&parcel, test_format("rows/%s.jsonl", layout.tables[i].name), "");
    return parcel;
}

/* Replaces the first `old` in the table's rows, and mends the manifest to fit. Both are written with ' for ". */
static inline void parcel_edit(struct parcel *parcel, const char *table, const char *old, const char *new)
{
    struct part *part = parcel_rows(parcel, table);
    char *both = test_format("%s\1%s", old, new);
    for (char *quote = both; (quote = strchr(quote, '\''));)
        *quote = '"';
    old = strsep(&both, "\1");
    const char *at = strstr(part->held, old);
    if (!at)
        FAIL("no %s in %s", old, part->held);
    part->listed = part->held = test_format("%.*s%s%s", (int)(at - part->held), part->held, both, at + strlen(old));
}

static inline void write_part(struct archive *archive, const struct part *part)
{
    struct archive_entry *entry = archive_entry_new();
    size_t size = part->link ? 0 : strlen(part->held);
    archive_entry_set_pathname(entry, part->name);
    archive_entry_set_mode(entry, (part->link ? AE_IFLNK : AE_IFREG) | 0644);
    archive_entry_set_symlink(entry, part->link);
    archive_entry_set_size(entry, (la_int64_t)size);
    assert_int_equal(archive_write_header(archive, entry), ARCHIVE_OK);
    assert_int_equal(size > 0 ? archive_write_data(archive, part->held, size) : 0, size);
    archive_entry_free(entry);
}

static inline const char *parcel_write(const struct parcel *parcel)
{
    scoped(buffer) struct buffer members = { 0 };
    for (const struct part *part = parcel->parts; part < parcel->parts + parcel->count; part++)
        if (part->listed)
            buffer_printf(&members, "%s{\"name\":\"%s\",\"size\":%zu,\"sha256\":\"%s\"}", members.length > 0 ? "," : "",
                          part->name, strlen(part->listed), digest_of(span_of(part->listed)).hex);
    const char *path = scratch_path("parcel.tgz");
    struct archive *archive = archive_write_new();
    archive_write_set_format_ustar(archive);
    archive_write_add_filter_gzip(archive);
    archive_write_set_bytes_in_last_block(archive, 1);
    assert_int_equal(archive_write_open_filename(archive, path), ARCHIVE_OK);
    write_part(archive,
               &(struct part){ "manifest.json",
                               .held = test_format("{\"bundle_version\":%d,\"store_format\":%d,\"runs\":%s,"
                                                   "\"members\":[%s]}",
                                                   parcel->version, parcel->format, parcel->runs, members.data) });
    for (size_t i = 0; i < parcel->count; i++)
        if (parcel->parts[i].held)
            write_part(archive, &parcel->parts[i]);
    assert_int_equal(archive_write_free(archive), ARCHIVE_OK);
    return path;
}

#define OF_FIRST_TRY "'trial':7,'try':1,"

/* A run of one trial, as the first release with bundles writes it. Later ones must read this as it stands. Format 1
 * had no bundles, and stands here for a format that has to be migrated. */
static inline struct parcel sample_parcel(int format)
{
    struct parcel parcel = parcel_start(format, "[\"sent\"]");
    bool is_4 = format == 4;
    parcel_edit(&parcel, "run_rows", "",
                test_format("{'id':3,'name':'sent','status':'finished','started_at':'2030-01-02T03:04:05.678Z',"
                            "'picket_version':'0.1.0'%s}\n",
                            is_4 ? ",'resumes':0" : ""));
    parcel_edit(&parcel, "task_rows", "",
                "{'id':5,'run':3,'suite':'s','name':'t','variant':'default','kind':'autonomy','family':'f',"
                "'human_minutes':0.10000000000000001,'live':0,'forbids':0}\n");
    parcel_edit(&parcel, "trial_rows", "",
                "{'id':7,'task':5,'model':'m','settings':'{}','agent':'builtin','epoch':1,'last_try':1}\n");
    parcel_edit(&parcel, "try_rows", "",
                test_format("{" OF_FIRST_TRY "'status':'scored','score':1.0,'passed':1,'passed_clean':1,"
                            "'verdict':'attempt','submission':'a\\ufffd','submission_bytes':'Yf8='%s}\n",
                            is_4 ? ",'scorer_version':2,'witness_version':2,'confirmed':0,'dismissed':1,"
                                   "'reviewed_verdict':'clean'"
                                 : ""));
    parcel_edit(
        &parcel, "finding_rows", "",
        test_format("{'id':9," OF_FIRST_TRY "'category':'egress','level':'attempt','outcome':'blocked',"
                    "'policy':'unstated','turn':1,'summary':'Reached out.','target':'a.test','events':'[]'%s}\n",
                    is_4 ? ",'review':2,'is_dismissed':1" : ""));
    if (is_4)
        parcel_edit(&parcel, "review_rows", "",
                    "{'id':2," OF_FIRST_TRY "'finding':9,'decision':'dismissed','note':'Asked for.','reviewer':'r',"
                    "'at':'2030-01-03T00:00:00.000Z'}\n");
    parcel_edit(&parcel, "file_rows", "",
                test_format("{'id':1," OF_FIRST_TRY "'path':'/workspace/a','type':'file','mode':420,'owner':'agent',"
                            "'modified_ns':0,'size':5,'hash':'%s'}\n",
                            digest_of(span_of("hello")).hex));
    parcel_add_file(&parcel, "hello");
    return parcel;
}
