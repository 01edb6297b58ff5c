#pragma once

#include "harness/cli/show_lines.h"

/* The trial as it stands after review, and the decisions that led there. */
void show_review(const struct page *page, const json_t *trial, const json_t *reviews);
