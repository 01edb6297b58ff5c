#include "base/trust.h"

#include "base/text.h"

#include <curl/curl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <sys/stat.h>

/* It lasts as long as the process, since connections outlive their requests. */
struct trust {
    struct trust *next;
    char *key;
    X509_STORE *certificates;
};

static bool curl_has_our_tls(const curl_version_info_data *curl)
{
    scoped(heap) char *ours = must_format("OpenSSL/%s", OpenSSL_version(OPENSSL_VERSION_STRING));
    return text_equal(curl->ssl_version, ours);
}

/* A file that is replaced during a run is read again. */
static char *make_key(const char *file, const char *folder)
{
    struct stat status = { 0 };
    if (file && stat(file, &status) < 0)
        return NULL;
    return must_format("%ju %jd %jd.%ld %s\n%s", (uintmax_t)status.st_ino, (intmax_t)status.st_size,
                       (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec, file ? file : "", folder ? folder : "");
}

static X509_STORE *read_certificates(const char *file, const char *folder)
{
    X509_STORE *store = must_have(X509_STORE_new());
    /* As libcurl has it: an intermediate certificate may be trusted without its root. */
    X509_STORE_set_flags(store, X509_V_FLAG_TRUSTED_FIRST | X509_V_FLAG_PARTIAL_CHAIN);
    if (X509_STORE_load_locations(store, file, folder) == 1)
        return store;
    X509_STORE_free(store);
    ERR_clear_error();
    return NULL;
}

struct trust *trust_find(const char *ca_file, const char *ca_folder)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct trust *known;

    pthread_mutex_lock(&lock);
    const curl_version_info_data *curl = curl_version_info(CURLVERSION_NOW); /* it rewrites its texts at each call */
    const char *file = ca_file ? ca_file : curl->cainfo, *folder = ca_folder ? ca_folder : curl->capath;
    scoped(heap) char *key = curl_has_our_tls(curl) ? make_key(file, folder) : NULL;
    struct trust *trust = known;
    while (trust && !text_equal(trust->key, key))
        trust = trust->next;
    X509_STORE *certificates = key && !trust ? read_certificates(file, folder) : NULL;
    if (certificates) {
        trust = must_calloc(1, sizeof *trust);
        *trust = (struct trust){ known, MOVE(key), certificates };
        known = trust;
    }
    pthread_mutex_unlock(&lock);
    return trust;
}

int trust_apply(const struct trust *trust, void *tls_context)
{
    SSL_CTX_set_mode(tls_context, SSL_MODE_RELEASE_BUFFERS); /* a connection that waits holds none */
    return SSL_CTX_set1_verify_cert_store(tls_context, trust->certificates) == 1 ? 0 : -1;
}
