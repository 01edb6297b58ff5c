/* Keeps API keys out of whatever is shown or stored. `key` is NULL where there is none. */
#pragma once

#include "base/json.h"

/* Reads the key in an environment variable. `*key` is NULL if that is unset or empty; the caller frees it. */
int secret_read_key(const char *variable, char **key, struct error *err);

/* Appends a server's complaint, less every word that quotes the key or a part of it. */
void secret_redact(struct buffer *out, struct span text, const char *key);
/* Removes exact copies of the key from a model's reply. A short stand-in for a key may be an ordinary word, and is
 * left alone. */
void secret_scrub(struct buffer *text, const char *key);

/* Does the name, the value, or anything within the value look like a credential? */
bool secret_is_likely(const char *name, const json_t *value, const char *key);
