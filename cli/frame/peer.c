#include "cli/frame/peer.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

enum {
    FIRST_PERSONS_UID = 1000
};

/* /proc/net/tcp has the same, but takes longer to read than all the rest of a command. Where there is no such
 * connection, the kernel answers with the listener that would take it. */
static bool find_socket(struct inet_diag_req_v2 which, struct inet_diag_msg *found) {
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 which;
    } question = {{sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST}, which};
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg found;
    } answer = {0};
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return false;
    bool is_answered = send(kernel, &question, sizeof question, 0) > 0 &&
                       recv(kernel, &answer, sizeof answer, 0) == sizeof answer;
    close(kernel);
    *found = answer.found;
    return is_answered && answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
}

static bool describe_far_end(int connection, struct inet_diag_req_v2 *which) {
    union {
        struct sockaddr_in6 v6;
        struct sockaddr_in v4;
        struct sockaddr any;
    } near = {0}, far = {0};
    if (getsockname(connection, &near.any, &(socklen_t){sizeof near}) != 0 ||
        getpeername(connection, &far.any, &(socklen_t){sizeof far}) != 0)
        return false;
    struct inet_diag_sockid id = {far.v4.sin_port, near.v4.sin_port,
                                  .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}};
    if (far.any.sa_family == AF_INET) {
        id.idiag_src[0] = far.v4.sin_addr.s_addr;
        id.idiag_dst[0] = near.v4.sin_addr.s_addr;
    } else {
        memcpy(id.idiag_src, &far.v6.sin6_addr, sizeof id.idiag_src);
        memcpy(id.idiag_dst, &near.v6.sin6_addr, sizeof id.idiag_dst);
    }
    *which = (struct inet_diag_req_v2){(__u8)far.any.sa_family, IPPROTO_TCP, .id = id};
    return true;
}

int64_t peer_owner(int connection) {
    struct inet_diag_req_v2 which;
    struct inet_diag_msg found;
    bool is_found = describe_far_end(connection, &which) && find_socket(which, &found);
    return is_found && found.idiag_state == TCP_ESTABLISHED ? (int64_t)found.idiag_uid : -1;
}

static bool is_trusted(uid_t uid) {
    if (uid < FIRST_PERSONS_UID || uid == geteuid())
        return true;
    const struct passwd *allot = getpwnam("allot");
    return allot && uid == allot->pw_uid;
}

bool peer_is_stranger(int connection) {
    struct inet_diag_req_v2 which;
    struct inet_diag_msg found;
    if (!describe_far_end(connection, &which) || !find_socket(which, &found))
        return false; /* it is closed already, or the administrator forwards it or forbids the question */
    /* Until it is accepted a connection has no inode, and some kernels call it root's: ask for its listener.
     */
    which.id.idiag_dport = 0;
    return !(found.idiag_inode || find_socket(which, &found)) || !is_trusted(found.idiag_uid);
}
