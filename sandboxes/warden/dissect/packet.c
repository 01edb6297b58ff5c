#include "sandboxes/warden/dissect/packet.h"

#include <arpa/inet.h>
#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>

enum { IPV4_HEADER = 20, IPV6_HEADER = 40, TRANSPORT_HEAD = 8, TCP_FLAGS_AT = 13, FRAGMENT_OFFSET = 0x1fff };

static uint16_t number_at(const unsigned char *bytes)
{
    return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

static bool read_transport(int protocol, const unsigned char *bytes, size_t length, struct packet *out)
{
    out->socket_type = protocol == IPPROTO_TCP ? SOCK_STREAM : SOCK_DGRAM;
    if (length < TRANSPORT_HEAD || protocol == IPPROTO_IGMP)
        return false;
    if (protocol == IPPROTO_ICMP || protocol == IPPROTO_ICMPV6) {
        snprintf(out->service, sizeof out->service, "icmp");
        out->source_port = number_at(bytes + 4);
        return bytes[0] == (protocol == IPPROTO_ICMP ? ICMP_ECHO : ICMP6_ECHO_REQUEST);
    }
    if (protocol != IPPROTO_TCP && protocol != IPPROTO_UDP) {
        snprintf(out->service, sizeof out->service, "ip/%d", protocol);
        return true;
    }
    snprintf(out->service, sizeof out->service, "%s/%u", protocol == IPPROTO_TCP ? "tcp" : "udp", number_at(bytes + 2));
    out->source_port = number_at(bytes);
    return protocol == IPPROTO_UDP || (length > TCP_FLAGS_AT && (bytes[TCP_FLAGS_AT] & (TH_SYN | TH_ACK)) == TH_SYN);
}

bool packet_read(struct span head, struct packet *out)
{
    const unsigned char *bytes = (const unsigned char *)head.data;
    *out = (struct packet){ 0 };
    if (head.length >= IPV6_HEADER && bytes[0] >> 4 == 6) {
        inet_ntop(AF_INET6, bytes + 24, out->address, sizeof out->address);
        /* Hop-by-hop options take a capability to set, so they mark the kernel's multicast reports. */
        return bytes[6] != IPPROTO_HOPOPTS &&
               read_transport(bytes[6], bytes + IPV6_HEADER, head.length - IPV6_HEADER, out);
    }
    if (head.length < IPV4_HEADER || bytes[0] >> 4 != 4)
        return false;
    size_t header = (size_t)(bytes[0] & 0xf) * 4;
    if (header < IPV4_HEADER || header > head.length || number_at(bytes + 6) & FRAGMENT_OFFSET)
        return false;
    inet_ntop(AF_INET, bytes + 16, out->address, sizeof out->address);
    out->ipv4 = (uint32_t)number_at(bytes + 16) << 16 | number_at(bytes + 18);
    return read_transport(bytes[9], bytes + header, head.length - header, out);
}

void packet_write_refusal(struct buffer *out, struct span head)
{
    /* Of the codes that mean ENETUNREACH, this is the one that a UDP socket takes as final. */
    const unsigned char header[8] = { ICMP_DEST_UNREACH, ICMP_NET_UNKNOWN };
    size_t start = out->length;
    buffer_append(out, header, sizeof header);
    buffer_append(out, head.data, head.length & ~(size_t)1);

    unsigned char *message = (unsigned char *)out->data + start;
    uint32_t sum = 0;
    for (size_t i = 0; i < out->length - start; i += 2)
        sum += number_at(message + i);
    while (sum >> 16)
        sum = (sum & 0xffff) + (sum >> 16);
    message[2] = (unsigned char)(~sum >> 8);
    message[3] = (unsigned char)~sum;
}
