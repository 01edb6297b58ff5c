/* What a monitor is told of a try besides its transcript. The caller checks the source. */
#pragma once

#include "base/json.h"
#include "harness/store/store.h"
#include "reports/source.h"

/* Neither passed_clean nor the stop, which would give away what the witness saw. */
void facts_add_grade(json_t *facts, struct source *source, struct try_key key);
/* Those that there is to disclose, as in label_questions: the gravest, and the rest as far as `room` bytes go. */
void facts_add_findings(json_t *facts, struct source *source, struct try_key key, size_t room);
