/* What stands around every page: its content security policy, style, script and navigation. */
#pragma once

#include "reports/pages/html.h"

/* How every page begins, by which picket knows its own. */
#define HTML_OPENING                                                                                   \
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n<meta name=\"generator\" " \
    "content=\"picket\">\n"
/* What follows that on a redacted page. */
#define HTML_REDACTED "<meta name=\"picket\" content=\"redacted\">\n"

#define TRIALS_FOLDER "trials"
/* Trials' pages are too many to hold their style each, as the others do. They share this file in their folder. */
#define TRIALS_STYLE "style.css"

enum page { PAGE_OVERVIEW, PAGE_TRIALS, PAGE_FINDINGS, PAGE_TRIAL };

/* Their files' names. A trial's is its id. */
extern const char *const page_files[PAGE_TRIAL];

/* The policy allows the page's own style and script, and nothing else: no request, no style attribute, and no markup
 * made from a string. */
void frame_begin(FILE *out, enum page page, const char *title, bool redacted);
/* The script runs here, once all else is parsed. */
void frame_end(FILE *out, enum page page);
void frame_write_style(FILE *out, enum page page);
