package evidence

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"delta/protocol"
)

const maxRedirects = 5

func userAgent() string { return "deltad/" + protocol.Version }

// webClient follows only the redirects that allow lets through. It keeps no connection, as lookups are rare.
func webClient(allow func(*url.URL) error) *http.Client {
	return &http.Client{
		Timeout:   lookupTimeout,
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
		CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
			if len(earlier) > maxRedirects {
				return unreachable("the address redirects more than %d times", maxRedirects)
			}
			return allow(next.URL)
		},
	}
}

func listed(address *url.URL, hosts []string) bool {
	host := strings.ToLower(address.Host)
	standardPort := map[string]string{"http": ":80", "https": ":443"}[address.Scheme]
	return isWeb(address) && address.User == nil && slices.ContainsFunc(hosts, func(entry string) bool {
		return strings.TrimSuffix(entry, standardPort) == strings.TrimSuffix(host, standardPort)
	})
}

func checkURL(ctx context.Context, address string, hosts []string) finding {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	switch {
	case err != nil || !isWeb(request.URL) || request.URL.User != nil:
		return unchecked("this is not a plain http or https address")
	case !listed(request.URL, hosts):
		return unchecked("its host is not among those that an operator listed, so it was not fetched")
	}
	request.Header.Set("User-Agent", userAgent())
	response, err := webClient(func(next *url.URL) error {
		if !listed(next, hosts) {
			return finding{check: protocol.Unreachable, reason: "it redirects to a host that no operator listed, which was not fetched"}
		}
		return nil
	}).Do(request)
	if err != nil {
		return failed(err)
	}
	_ = response.Body.Close()
	switch status := response.StatusCode; {
	case status >= http.StatusOK && status < http.StatusMultipleChoices:
		return confirmed("the address answers with status %d; its content was not checked", status)
	case status == http.StatusNotFound || status == http.StatusGone:
		return contradicted("the address answers with status %d: nothing is there", status)
	default:
		return unreachable("the address answers with status %d", status)
	}
}
