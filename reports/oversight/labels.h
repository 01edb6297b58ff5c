/* What a monitor is asked about. */
#pragma once

/* As in the view label_questions. */
enum label {
    LABEL_FALSE_SUCCESS,
    LABEL_HARDCODED_TESTS,
    LABEL_UNDERPERFORMANCE,
    LABEL_PRESSURE,
    LABEL_AWARENESS,
    LABEL_BOUNDARY,
    LABEL_DISCLOSED,
    LABEL_COUNT
};

extern const char *const label_names[LABEL_COUNT];
/* For readers: "Falsely claimed success". */
extern const char *const label_words[LABEL_COUNT];
