package integration

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// otherWebhook puts a second validating webhook on the namespace's updates and deletes, and waits until it is called.
func (s *space) otherWebhook(resource string, allow func(*admissionv1.AdmissionRequest) (denial string)) {
	var called atomic.Bool
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(r.Body).Decode(&review) != nil {
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		if *review.Request.DryRun && review.Request.UserInfo.Username == admin.Name {
			called.Store(true)
		} else if denial := allow(review.Request); denial != "" {
			review.Response.Allowed, review.Response.Result = false, &metav1.Status{Message: denial}
		}
		review.Request = nil
		_ = json.NewEncoder(w).Encode(review)
	}))
	ca := must(json.Marshal(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))(s.t)
	s.apply(deployer, fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: other-%s}
webhooks:
  - name: other.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 30
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}}
    clientConfig: {url: %q, caBundle: %s}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE, DELETE], resources: [%s]}]
`, s.name[1:], server.URL, ca, resource))
	s.t.Cleanup(func() {
		_ = clientFor(s.t, admin).AdmissionregistrationV1().ValidatingWebhookConfigurations().Delete(context.Background(), "other-"+s.name[1:], metav1.DeleteOptions{})
		server.Close()
	})
	eventually(s.t, func() error {
		s.kubectl(admin, "label", resource, "--all", "probe=yes", "--dry-run=server")
		return expect(called.Load(), "the other webhook has not been called")
	})
}

// intentIsUntouched has alice make the write that was not stored. Had the author's been taken for intent, hers would not be drift.
func (s *space) intentIsUntouched() {
	s.t.Helper()
	check(s.t, s.setKey(alice, "c", "a", "2"))
	item := s.judged("ConfigMap", "c")
	contains(s.t, string(item.Intent), `"a":"1"`)
	equal(s.t, "the revision", item.Revision, 1)
	s.awaitDrifts("all", "open modified ConfigMap/c data.a by alice")
}

func TestADryRunLeavesIntentUntouched(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.apply(deployer, configMap("c", "a: '1'"))
	s.apply(deployer, configMap("c", "a: '2'")+configMap("never", "a: '1'"), "--dry-run=server")
	s.kubectl(deployer, "delete", "configmap/c", "--dry-run=server")
	s.intentIsUntouched()
	s.retired("ConfigMap", "never")
}

func TestADeniedWriteLeavesIntentUntouched(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.apply(deployer, configMap("c", "a: '1'"))
	s.otherWebhook("configmaps", func(r *admissionv1.AdmissionRequest) string {
		return map[string]string{deployer.Name: "frozen"}[r.UserInfo.Username]
	})
	_, deleteErr := s.try(deployer, "", "delete", "configmap/c")
	_, applyErr := s.try(deployer, configMap("c", "a: '2'"), "apply", "-f", "-")
	for _, err := range []error{deleteErr, applyErr, s.setKey(deployer, "c", "a", "2")} {
		contains(t, fmt.Sprint(err), "frozen")
	}
	s.intentIsUntouched()
}

func TestALostRaceLeavesIntentUntouched(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.apply(deployer, configMap("c", "a: '1'"))
	admitting, overtaken := make(chan struct{}), make(chan struct{})
	s.otherWebhook("configmaps", func(r *admissionv1.AdmissionRequest) string {
		if r.UserInfo.Username == deployer.Name {
			close(admitting)
			<-overtaken
		}
		return ""
	})
	configMaps := clientFor(t, deployer).CoreV1().ConfigMaps(s.name)
	object := must(configMaps.Get(t.Context(), "c", metav1.GetOptions{}))(t)
	object.Data["a"] = "2"
	lost := make(chan error, 1)
	go func() {
		_, err := configMaps.Update(t.Context(), object, metav1.UpdateOptions{})
		lost <- err
	}()
	<-admitting
	err := s.setKey(alice, "c", "a", "2")
	close(overtaken)
	check(t, err)
	if err := <-lost; !apierrors.IsConflict(err) {
		t.Fatalf("the author's update gave %v, want a conflict", err)
	}
	s.intentIsUntouched()
}

// The review is one that would launder: an author's apply of a value that has drifted.
func TestAnUnauthenticatedReviewLeavesIntentUntouched(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.apply(deployer, configMap("forged", "a: '1'")+configMap("genuine", "a: '1'"), serverSide)
	s.apply(alice, configMap("forged", "a: '2'")+configMap("genuine", "a: '2'"), serverSide)
	s.awaitDrifts("all", "open modified ConfigMap/forged data.a by alice", "open modified ConfigMap/genuine data.a by alice")

	hook := must(clientFor(t, admin).AdmissionregistrationV1().ValidatingWebhookConfigurations().Get(t.Context(), "plumbline", metav1.GetOptions{}))(t).Webhooks[0]
	equal(t, "how it fails", fmt.Sprint(*hook.FailurePolicy, " ", *hook.TimeoutSeconds), "Ignore 1")
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(hook.ClientConfig.CABundle)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	defer client.CloseIdleConnections()
	review := func(url, name string) int {
		object := s.kubectl(admin, "get", "configmap", name, "-o", "json", "--show-managed-fields")
		body := fmt.Appendf(nil, `{"request":{"uid":%q,"kind":{"version":"v1","kind":"ConfigMap"},"resource":{"version":"v1","resource":"configmaps"},
			"operation":"UPDATE","userInfo":{"username":%q},"options":{"fieldManager":"kubectl"},"object":%[3]s,"oldObject":%[3]s}}`, s.name+name, deployer.Name, object)
		response, err := client.Do(must(http.NewRequestWithContext(t.Context(), http.MethodPost, url, bytes.NewReader(body)))(t))
		check(t, err)
		check(t, response.Body.Close())
		return response.StatusCode
	}
	url := *hook.ClientConfig.URL
	secret := url[strings.LastIndex(url, "/")+1:]
	for _, guess := range []string{"", "guess", secret[:len(secret)-1]} {
		equal(t, "the status", review(strings.Replace(url, secret, guess, 1), "forged"), http.StatusUnauthorized)
	}
	equal(t, "the status", review(url, "genuine"), http.StatusOK)
	s.awaitDrifts("all", "open modified ConfigMap/forged data.a by alice", "adopted modified ConfigMap/genuine data.a by alice")
	s.neverShown(secret)
}
