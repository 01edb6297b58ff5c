/* A picture or a document that lies in a request itself, in no dialect. */
#pragma once

#include "base/json.h"

struct media {
    struct span type; /* such as image/png */
    struct span base64;
    json_t *detail, *filename; /* borrowed; or NULL */
};

/* Returns false if the part, in any dialect, is no such thing. */
bool media_read(const json_t *part, struct media *out);
bool media_is_picture(const struct media *media);
NEVER_NULL json_t *media_url(const struct media *media);
