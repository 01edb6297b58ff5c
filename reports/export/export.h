/* Some runs in a form that other programs read. An export reads one snapshot, and is written whole or not at all. */
#pragma once

#include "base/json.h"
#include "reports/publish.h"
#include "reports/source.h"
#include "scorers/stats/notes.h"

struct export_request {
    struct selection selection;
    const char *out;
    struct notes *remarks; /* for stderr */
    const char *store;     /* its path, so that nothing is written over it */
    const char *kind;      /* of the tasks, for a format that holds only one; NULL for that of horizons */
};

int export_atif(const struct export_request *request, struct error *err);
int export_inspect(const struct export_request *request, struct error *err);
int export_metr(const struct export_request *request, struct error *err);

/* The rest is for the formats. */

/* Did an export of this format write the file? */
typedef bool export_recognizer(int folder_fd, const char *name);

/* Writes the file `out`. What is there is replaced only if it is empty, or an earlier export. */
int export_file(const struct export_request *request, file_writer *writer, const void *context,
                export_recognizer *is_ours, struct error *err);

/* Fills `draft`, an empty folder, with files. */
typedef int folder_writer(const char *draft, const void *context, struct error *err);
/* Puts the files in the folder `out`, once all are written. They replace regular files of the same name, but no store.
 * With `is_ours`, which is optional, only such files are replaced, and the rest of them are removed. */
int export_folder(const struct export_request *request, folder_writer *writer, const void *context,
                  export_recognizer *is_ours, struct error *err);

/* Writes compact JSON, with each real in the fewest digits that read back the same. */
void export_json(FILE *out, const json_t *value);
/* Has it at most `depth` levels, itself and its plain values included? */
bool export_nests_within(const json_t *value, int depth);
/* The cell as the JSON of its type: null, a number or a string. */
NEVER_NULL json_t *export_cell(const struct rows *row, const char *column);
/* An object of all its cells. */
NEVER_NULL json_t *export_row(const struct rows *row);
/* An object of the cells of `columns`, which end with NULL. */
NEVER_NULL json_t *export_cells(const struct rows *row, const char *const *columns);
#define EXPORT_CELLS(row, ...) export_cells(row, (const char *const[]){ __VA_ARGS__, NULL })
/* Adds to a trial's record what it has of these: its agent's hashes and guard, and its last try's rulings, labels and
 * denials. */
void export_oversight(json_t *record, const struct rows *trial);
