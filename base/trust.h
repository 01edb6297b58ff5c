/* The certificates that connections trust, read once for all of them. Left to itself, libcurl reads the whole bundle
 * for each connection and keeps it there, which takes about 1 MiB and 30 ms. */
#pragma once

struct trust;

/* NULL stands for libcurl's own file, or folder. Returns NULL where libcurl must see to it: if its TLS is not the
 * OpenSSL that picket is linked with, or if the file is of no use, which libcurl will then explain. */
struct trust *trust_find(const char *ca_file, const char *ca_folder);
/* Has an SSL_CTX of libcurl's verify against these, and nothing else. Returns 0, or -1. */
int trust_apply(const struct trust *trust, void *tls_context);
