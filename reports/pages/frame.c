#include "reports/pages/frame.h"

#include <nettle/base64.h>
#include <nettle/sha2.h>
#include <string.h>

extern const char assets_base_css[], assets_overview_css[], assets_charts_css[], assets_oversight_css[],
    assets_explorer_css[], assets_trial_css[], assets_charts_js[], assets_trial_js[];
extern const char assets_explorer_data_js[], assets_explorer_state_js[], assets_explorer_dom_js[],
    assets_explorer_layouts_js[], assets_explorer_filters_js[], assets_explorer_table_js[], assets_explorer_keys_js[],
    assets_explorer_js[];

#define EXPLORER_SCRIPTS                                                                                   \
    assets_explorer_data_js, assets_explorer_state_js, assets_explorer_dom_js, assets_explorer_layouts_js, \
        assets_explorer_filters_js, assets_explorer_table_js, assets_explorer_keys_js, assets_explorer_js

const char *const page_files[PAGE_TRIAL] = { "index.html", "trials.html", "findings.html" };
static const char *const page_names[PAGE_TRIAL] = { "Overview", "Trials", "Findings" };

/* Each list ends with NULL. */
static const struct {
    const char *styles[5], *scripts[9];
} assets[] = {
    [PAGE_OVERVIEW] = { { assets_base_css, assets_overview_css, assets_charts_css, assets_oversight_css },
                        { assets_charts_js } },
    [PAGE_TRIALS] = { { assets_base_css, assets_explorer_css }, { EXPLORER_SCRIPTS } },
    [PAGE_FINDINGS] = { { assets_base_css, assets_explorer_css }, { EXPLORER_SCRIPTS } },
    [PAGE_TRIAL] = { { assets_base_css, assets_trial_css }, { assets_trial_js } },
};

struct hash_source {
    char text[sizeof "'sha256-'" + BASE64_ENCODE_RAW_LENGTH(SHA256_DIGEST_SIZE)];
};

static struct hash_source hash_of(const char *const *parts)
{
    struct sha256_ctx hasher;
    uint8_t digest[SHA256_DIGEST_SIZE];
    sha256_init(&hasher);
    for (; *parts; parts++)
        sha256_update(&hasher, strlen(*parts), (const uint8_t *)*parts);
    sha256_digest(&hasher, sizeof digest, digest);
    char encoded[BASE64_ENCODE_RAW_LENGTH(SHA256_DIGEST_SIZE) + 1] = "";
    base64_encode_raw(encoded, sizeof digest, digest);
    struct hash_source source;
    snprintf(source.text, sizeof source.text, "'sha256-%s'", encoded);
    return source;
}

static void write_parts(FILE *out, const char *const *parts)
{
    for (; *parts; parts++)
        fputs(*parts, out);
}

void frame_write_style(FILE *out, enum page page)
{
    write_parts(out, assets[page].styles);
}

static void write_policy(FILE *out, enum page page)
{
    static _Thread_local struct hash_source scripts[COUNT_OF(assets)]; /* kept, for the many trials' pages */
    if (!*scripts[page].text)
        scripts[page] = hash_of(assets[page].scripts);
    fprintf(out,
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src %s; script-src %s; "
            "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'\">\n",
            page == PAGE_TRIAL ? "'self'" : hash_of(assets[page].styles).text, scripts[page].text);
}

void frame_begin(FILE *out, enum page page, const char *title, bool redacted)
{
    fputs(redacted ? HTML_OPENING HTML_REDACTED : HTML_OPENING, out);
    write_policy(out, page);
    html(out, "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>%s · picket</title>\n",
         title);
    if (page == PAGE_TRIAL) {
        html(out, "<link rel=\"stylesheet\" href=\"" TRIALS_STYLE "\">\n");
    } else {
        html(out, "<style>");
        frame_write_style(out, page);
        html(out, "</style>\n");
    }
    html(out, "</head>\n<body>\n<a class=\"skip\" href=\"#main\">Skip to the content</a>\n"
              "<div class=\"bar\"><nav aria-label=\"Report\"><b>picket</b>");
    for (enum page other = 0; other < PAGE_TRIAL; other++)
        fprintf(out, "<a href=\"%s%s\"%s>%s</a>", page == PAGE_TRIAL ? "../" : "", page_files[other],
                other == page ? " aria-current=\"page\"" : "", page_names[other]);
    if (redacted)
        html(out, "<span class=\"badge flag\">redacted</span>");
    html(out, "</nav></div>\n<main id=\"main\" tabindex=\"-1\">\n");
}

void frame_end(FILE *out, enum page page)
{
    html(out, "</main>\n<footer>Written by picket " PICKET_VERSION "</footer>\n<script>");
    write_parts(out, assets[page].scripts);
    html(out, "</script>\n</body>\n</html>\n");
}
