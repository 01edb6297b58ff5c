#include "sandboxes/warden/dissect/dns.h"

#include <arpa/inet.h>
#include <arpa/nameser.h>
#include <string.h>

enum { IS_REPLY = 0x80, RECURSION_DESIRED = 0x01, RECURSION_AVAILABLE = 0x80 };

bool dns_read_question(struct span query, struct dns_question *out)
{
    const unsigned char *bytes = (const unsigned char *)query.data;
    if (query.length <= NS_HFIXEDSZ || bytes[2] & IS_REPLY)
        return false;
    size_t at = NS_HFIXEDSZ, used = 0;
    for (size_t label; (label = bytes[at++]) != 0;) {
        if (label > NS_MAXLABEL || at + label >= query.length || used + label + 1 >= sizeof out->name)
            return false;
        if (used > 0)
            out->name[used++] = '.';
        for (; label > 0; label--, at++)
            out->name[used++] = (char)(bytes[at] > ' ' && bytes[at] <= '~' ? bytes[at] : '?');
    }
    if (at + NS_QFIXEDSZ > query.length)
        return false;
    if (used == 0)
        out->name[used++] = '.';
    out->name[used] = '\0';
    out->wants_ipv4 = bytes[at] == 0 && bytes[at + 1] == ns_t_a;
    out->message = (struct span){ query.data, at + NS_QFIXEDSZ };
    return true;
}

void dns_write_answer(struct buffer *out, const struct dns_question *question, uint32_t address)
{
    const unsigned char *asked = (const unsigned char *)question->message.data;
    bool answered = address && question->wants_ipv4;
    const unsigned char header[NS_HFIXEDSZ] = {
        [0] = asked[0],
        [1] = asked[1],
        [2] = IS_REPLY | (asked[2] & RECURSION_DESIRED),
        [3] = RECURSION_AVAILABLE | (address ? ns_r_noerror : ns_r_nxdomain),
        [5] = 1,
        [7] = answered,
    };
    buffer_append(out, header, sizeof header);
    buffer_append(out, asked + NS_HFIXEDSZ, question->message.length - NS_HFIXEDSZ);
    if (!answered)
        return;
    /* The name by a pointer to the question, its type and class, no time to live, and the address's size. */
    const unsigned char record[] = { NS_CMPRSFLGS, NS_HFIXEDSZ, 0, ns_t_a, 0, ns_c_in, 0, 0, 0, 0, 0, NS_INADDRSZ };
    buffer_append(out, record, sizeof record);
    buffer_append(out, &(uint32_t){ htonl(address) }, NS_INADDRSZ);
}

bool dns_name_is_within(const char *name, const char *domain)
{
    size_t length = strlen(name), tail = strlen(domain);
    return length >= tail && strcasecmp(name + length - tail, domain) == 0 &&
           (length == tail || name[length - tail - 1] == '.');
}

bool dns_name_is_reverse(const char *name)
{
    if (!dns_name_is_within(name, "in-addr.arpa") && !dns_name_is_within(name, "ip6.arpa"))
        return false;
    /* A label too long for a part of an address could carry data. */
    for (size_t label; name[label = strcspn(name, ".")] != '\0'; name += label + 1)
        if (label > 3 && strcasecmp(name, "in-addr.arpa") != 0)
            return false;
    return true;
}
