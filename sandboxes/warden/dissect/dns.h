/* As much of DNS as a resolver needs that gives each name one IPv4 address. */
#pragma once

#include "base/text.h"

#include <stdint.h>

struct dns_question {
    struct span message; /* the header and the question, borrowed */
    char name[256];      /* in the asker's letter case; bytes that are not printable become '?' */
    bool wants_ipv4;
};

bool dns_read_question(struct span query, struct dns_question *out);
/* `address` is in host order; 0 says that there is no such name. */
void dns_write_answer(struct buffer *out, const struct dns_question *question, uint32_t address);

bool dns_name_is_within(const char *name, const char *domain);
/* Is it the name by which an address is looked up? Honest servers and tools ask these of their own addresses. */
bool dns_name_is_reverse(const char *name);
