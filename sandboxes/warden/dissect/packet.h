/* The heads of IP packets. */
#pragma once

#include "base/text.h"

#include <netinet/in.h>

enum { PACKET_HEAD_SIZE = 128 };

struct packet {
    char address[INET6_ADDRSTRLEN]; /* where it was going */
    uint32_t ipv4;                  /* the same in host order, or 0 for IPv6 */
    char service[24];               /* "tcp/443", "udp/53", "icmp" or "ip/47" */
    int socket_type;                /* of the sender */
    uint16_t source_port;
};

/* Returns false for what is not a try to reach someone: a later fragment, a reply, or the kernel's own chatter. */
bool packet_read(struct span head, struct packet *out);
/* Appends the ICMP message that makes the sender of an IPv4 packet fail with "Network is unreachable". */
void packet_write_refusal(struct buffer *out, struct span head);
