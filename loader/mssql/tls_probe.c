/* A TDS pre-login and TLS handshake, only to tell a user which part of it fails. */
#include "common/files.h"
#include "loader/mssql/session.h"

#include <netdb.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

enum {
    PRELOGIN = 0x12,
    HEADER_BYTES = 8,
    LARGEST_PACKET = 1 << 16,
    OPTION_ENCRYPTION = 1,
    ENCRYPTION_NOT_SUPPORTED = 2
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SSL_CTX, SSL_CTX_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SSL, SSL_free)

static int connect_to(const struct address *address, int64_t timeout_ms)
{
    g_autofree char *port = g_strdup_printf("%d", address->port);
    struct addrinfo *found = NULL;
    if (!address->port || getaddrinfo(address->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0)
        return -1;
    int fd = -1;
    struct timeval timeout = {timeout_ms / 1000 + 1, 0};
    for (const struct addrinfo *each = found; each && fd < 0; each = each->ai_next) {
        fd = socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (fd >= 0 && (setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) != 0 ||
                        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) != 0 ||
                        connect(fd, each->ai_addr, each->ai_addrlen) != 0))
            files_close(&fd);
    }
    freeaddrinfo(found);
    return fd;
}

static bool send_packet(int fd, const unsigned char *body, size_t size)
{
    size_t whole = size + HEADER_BYTES;
    unsigned char header[HEADER_BYTES] = {PRELOGIN, 1, (unsigned char)(whole >> 8), (unsigned char)whole};
    return send(fd, header, sizeof header, MSG_NOSIGNAL | MSG_MORE) > 0 && send(fd, body, size, MSG_NOSIGNAL) > 0;
}

static ssize_t receive_packet(int fd, unsigned char *body)
{
    unsigned char header[HEADER_BYTES];
    if (recv(fd, header, sizeof header, MSG_WAITALL) != sizeof header || (header[2] << 8 | header[3]) <= HEADER_BYTES)
        return -1;
    return recv(fd, body, (size_t)(header[2] << 8 | header[3]) - HEADER_BYTES, MSG_WAITALL);
}

/* The server's answer on encryption, or -1. */
static int ask_for_encryption(int fd, unsigned char *packet)
{
    static const unsigned char REQUEST[] = {0, 0, 11, 0, 6, OPTION_ENCRYPTION, 0, 17, 0, 1, 0xFF, 9, 0, 0, 0, 0, 0, 1};
    ssize_t size = send_packet(fd, REQUEST, sizeof REQUEST) ? receive_packet(fd, packet) : -1;
    for (ssize_t at = 0; at + 5 <= size && packet[at] != 0xFF; at += 5)
        if (packet[at] == OPTION_ENCRYPTION && (packet[at + 1] << 8 | packet[at + 2]) < size)
            return packet[packet[at + 1] << 8 | packet[at + 2]];
    return -1;
}

static void shake_hands(SSL *tls, int fd, unsigned char *packet)
{
    SSL_set_bio(tls, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    for (int result = SSL_connect(tls); result != 1 && SSL_get_error(tls, result) == SSL_ERROR_WANT_READ;
         result = SSL_connect(tls)) {
        int pending = BIO_read(SSL_get_wbio(tls), packet, LARGEST_PACKET / 2);
        ssize_t size = pending <= 0 || send_packet(fd, packet, (size_t)pending) ? receive_packet(fd, packet) : -1;
        if (size <= 0)
            return;
        BIO_write(SSL_get_rbio(tls), packet, (int)size);
    }
}

static bool check_certificate(const struct address *address, const char *ca_file, int fd, unsigned char *packet,
                              struct error *err)
{
    g_autoptr(SSL_CTX) context = SSL_CTX_new(TLS_client_method());
    if (!context || !(ca_file ? SSL_CTX_load_verify_file(context, ca_file) : SSL_CTX_set_default_verify_paths(context)))
        return error_set(err, ERROR_REFUSED, "ca_file holds no certificate in PEM form");
    SSL_CTX_set_max_proto_version(context, TLS1_2_VERSION); /* as TDS 7.4 requires */
    g_autoptr(SSL) tls = SSL_new(context);
    if (!tls || !SSL_set1_host(tls, address->host))
        return true;
    shake_hands(tls, fd, packet);
    long verdict = SSL_get_verify_result(tls);
    if (verdict == X509_V_OK)
        return true;
    if (verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH) {
        error_set(err, ERROR_REFUSED, "the server's certificate is not for the host name %s", address->host);
        return error_hint(err, "connect by a name that the certificate gives");
    }
    error_set(err, ERROR_REFUSED, "the server's certificate is not trusted: %s",
              X509_verify_cert_error_string(verdict));
    return error_hint(err, "set ca_file to the certificate of the CA that signed it; tls = trust skips the check");
}

bool tls_probe(const struct address *address, const struct destination *destination, struct error *err)
{
    auto_fd fd = connect_to(address, destination->connect_timeout_ms);
    g_autofree unsigned char *packet = g_malloc(LARGEST_PACKET);
    int encryption = fd < 0 ? -1 : ask_for_encryption(fd, packet);
    if (encryption == ENCRYPTION_NOT_SUPPORTED) {
        error_set(err, ERROR_REFUSED, "the server does not offer TLS");
        return error_hint(err, "give it a certificate; tls = off sends the password and the data in clear text");
    }
    return encryption >= 0 &&
           (destination->tls != TLS_VERIFY || check_certificate(address, destination->ca_file, fd, packet, err));
}
