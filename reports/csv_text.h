/* Text as a cell of CSV (RFC 4180) in which no spreadsheet finds a formula. */
#pragma once

#include "base/text.h"

#include <stdio.h>

enum csv_reader {
    CSV_FOR_PROGRAMS,
    CSV_FOR_TERMINALS,    /* control and direction characters are spelled out */
    CSV_FOR_SPREADSHEETS, /* so too; what looks like a number or a date stays text, and what no cell holds is cut */
};

void csv_write_text(FILE *out, struct span text, enum csv_reader reader);
