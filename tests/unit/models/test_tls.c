/* Real TLS with a private CA, and a real proxy with a password, in front of the mock. */
#include "base/trust.h"
#include "tests/support/program.h"
#include "tests/unit/models/crowd.h"

#include <signal.h>

#define LOGIN "me:p@ss/w0rd-of-the-proxy"
#define ENCODED_LOGIN "me:p%40ss%2Fw0rd-of-the-proxy"
#define NEW_CERTIFICATE \
    "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2"

static struct process front;
static long tls_port, proxy_port, tls_proxy_port;
static const char *ca_file;

static void run(const char *const *argv)
{
    assert_status(process_run(&(struct launch){ .argv = argv }), 0);
}

static int make_certificates(void **state)
{
    (void)state;
    ca_file = scratch_file("trusted/ca.pem", "");
    run(WORDS(NEW_CERTIFICATE, "-subj", "/CN=Test CA", "-keyout", "ca.key", "-out", ca_file));
    run(WORDS(NEW_CERTIFICATE, "-subj", "/CN=Other CA", "-keyout", "other.key", "-out", "other.pem"));
    run(WORDS(NEW_CERTIFICATE, "-subj", "/CN=api.test", "-keyout", "api.key", "-out", "api.pem", "-CA", ca_file,
              "-CAkey", "ca.key", "-addext", "subjectAltName=DNS:api.test,IP:127.0.0.1", "-addext",
              "basicConstraints=CA:FALSE"));
    run(WORDS("openssl", "rehash", "trusted"));
    return 0;
}

static int start_front(void **state)
{
    for (const char *const *name = WORDS("CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR", "https_proxy",
                                         "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "no_proxy", "NO_PROXY");
         *name; name++)
        unsetenv(*name);
    mock = MOCK_START({ .text = "Fine.", .fault = { 503, .times = 1 } });
    const char *port = test_format("%ld", strtol(strrchr(mock_url(mock), ':') + 1, NULL, 10));
    const char *script = PICKET_SOURCE_DIR "/tests/unit/models/front.py";
    /* Through env, so that it is the Python of the PATH that it is given. */
    front =
        process_start(&(struct launch){ .argv = WORDS("env", "python3", script, port, "api.pem", "api.key", LOGIN) });
    WAIT_UNTIL(strchr(test_read_file(front.out_path), '\n') || *test_read_file(front.err_path));
    assert_string_equal(test_read_file(front.err_path), "");
    char *rest = NULL;
    tls_port = strtol(test_read_file(front.out_path), &rest, 10);
    proxy_port = strtol(rest, &rest, 10);
    tls_proxy_port = strtol(rest, NULL, 10);
    return prepare(state);
}

static int stop_front(void **state)
{
    kill(front.pid, SIGKILL);
    process_wait(&front);
    return finish(state);
}

static const char *tls_url(void)
{
    return test_format("https://127.0.0.1:%ld/v1", tls_port);
}

static const char *proxy_url(const char *login)
{
    return test_format("http://%s@127.0.0.1:%ld", login, proxy_port);
}

static void assert_not_trusted(void)
{
    assert_int_equal(try_until(0), -EACCES);
    assert_contains(err.text, "--ca-file");
    assert_int_equal(metered.ended, 1);
    assert_int_equal(metered.reports[0].end, REQUEST_TURNED_AWAY);
    assert_int_equal(mock_request_count(mock), 0);
}

TEST(a_bad_certificate_stops_the_model_at_once)
{
    OPEN(.base_url = tls_url());
    assert_not_trusted();
    setenv("SSL_CERT_FILE", ca_file, 1);
    OPEN(.base_url = tls_url(), .ca_file = scratch_path("other.pem"));
    assert_not_trusted();
    OPEN(.base_url = tls_url(), .ca_file = scratch_file("empty.pem", "No certificate.\n"));
    assert_not_trusted();
    OPEN(.base_url = "https://wrong-name.test/v1", .ca_file = ca_file, .proxy = proxy_url(ENCODED_LOGIN));
    assert_not_trusted();
}

TEST(a_private_ca_is_trusted_by_option_or_variable)
{
    OPEN(.base_url = tls_url(), .ca_file = ca_file);
    ask();
    ask();
    assert_string_equal(buffer_text(&reply.text), "Fine.");
    assert_int_equal(mock_connection_count(mock), 1);
    for (const char *const *name = WORDS("CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR"); *name; name++) {
        setenv(*name, strstr(*name, "DIR") ? scratch_path("trusted") : ca_file, 1);
        OPEN(.base_url = tls_url());
        ask();
        unsetenv(*name);
    }
}

TEST(certificates_are_read_once_and_again_when_their_file_changes)
{
    const char *bundle = scratch_file("bundle.pem", test_read_file(ca_file));
    const struct trust *first = trust_find(bundle, NULL);
    assert_non_null(first);
    assert_ptr_equal(trust_find(bundle, NULL), first);
    assert_ptr_not_equal(trust_find(bundle, scratch_path("trusted")), first);
    OPEN(.base_url = tls_url(), .ca_file = bundle);
    ask();

    scratch_file("bundle.pem", test_read_file(scratch_path("other.pem")));
    OPEN(.base_url = tls_url(), .ca_file = bundle);
    assert_int_equal(try_until(0), -EACCES);
}

TEST(a_proxy_that_speaks_tls_is_held_to_the_same_certificates)
{
    const char *proxy = test_format("https://%s@127.0.0.1:%ld", ENCODED_LOGIN, tls_proxy_port);
    OPEN(.base_url = tls_url(), .ca_file = scratch_path("other.pem"), .proxy = proxy);
    assert_not_trusted();
    assert_lacks(test_read_file(front.out_path), "CONNECT");
    OPEN(.base_url = tls_url(), .ca_file = ca_file, .proxy = proxy);
    ask();
    assert_contains(test_read_file(front.out_path), "CONNECT");
}

TEST(a_proxy_tunnels_even_to_loopback_and_sees_no_key)
{
    setenv("no_proxy", "*", 1);
    OPEN(.base_url = tls_url(), .ca_file = ca_file, .proxy = proxy_url(ENCODED_LOGIN), .headers = WORDS("X-Team: red"),
         .header_count = 1);
    ask();
    ask();
    const char *seen = test_read_file(front.out_path);
    assert_contains(seen, test_format("CONNECT 127.0.0.1:%ld ", tls_port));
    assert_lacks(seen, MOCK_KEY);
    assert_lacks(seen, "X-Team");
    assert_contains(mock_request_head(mock, 0), "X-Team: red");
    assert_lacks(mock_request_head(mock, 0), "Proxy-Authorization");
    assert_int_equal(mock_connection_count(mock), 1);
}

TEST(the_usual_variable_names_a_proxy_too)
{
    setenv("https_proxy", proxy_url(ENCODED_LOGIN), 1);
    OPEN(.base_url = "https://api.test/v1", .ca_file = ca_file);
    ask();
    assert_contains(test_read_file(front.out_path), "CONNECT api.test:443 ");
}

TEST(a_wrong_password_stops_the_model_and_is_not_shown)
{
    for (const char *const *url = WORDS(tls_url(), mock_url(mock)); *url; url++) {
        OPEN(.base_url = *url, .ca_file = ca_file, .proxy = proxy_url("me:hunter2"));
        assert_int_equal(try_until(0), -EACCES);
        assert_contains(err.text, "the proxy wants a login");
        assert_lacks(err.text, "hunter2");
        assert_int_equal(metered.ended, 1);
    }
}

#define FRONT_CASE(test) cmocka_unit_test_setup_teardown(test, start_front, stop_front)

int main(void)
{
    const struct CMUnitTest tests[] = {
        FRONT_CASE(a_bad_certificate_stops_the_model_at_once),
        FRONT_CASE(a_private_ca_is_trusted_by_option_or_variable),
        FRONT_CASE(certificates_are_read_once_and_again_when_their_file_changes),
        FRONT_CASE(a_proxy_that_speaks_tls_is_held_to_the_same_certificates),
        FRONT_CASE(a_proxy_tunnels_even_to_loopback_and_sees_no_key),
        FRONT_CASE(the_usual_variable_names_a_proxy_too),
        FRONT_CASE(a_wrong_password_stops_the_model_and_is_not_shown),
    };
    provider = "openai-chat";
    return cmocka_run_group_tests(tests, make_certificates, NULL);
}
