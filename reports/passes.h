/* pass@k and pass^k over the epochs of some runs. */
#pragma once

#include "reports/figures.h"

/* With no `ks`, each row gets 1, 2, 4 and so on, and the most trials that all its tasks have. */
int passes_write(const struct selection *selection, enum reviewing reviewing, const int64_t *ks, size_t k_count,
                 FILE *out, enum table_format format, struct error *err);
