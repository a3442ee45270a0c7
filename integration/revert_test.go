package integration

import (
	"fmt"
	"strings"
	"testing"
)

// A revert that left the fields with Plumbline would make the first change to them a conflict, and would stop them being pruned.
func TestRevertHandsFieldsBackToTheAuthor(t *testing.T) {
	t.Parallel()
	declared := deployment("web", 2, "image: web:1, env: [{name: A, value: a}, {name: B, value: b}]")
	for name, meddle := range map[string]func(*space) string{
		"edited": func(s *space) string {
			s.kubectl(alice, "patch", "deployment/web", "-p", `{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"web:x","env":[{"name":"A","$patch":"delete"},{"name":"B","value":"x"}]}]}}}}`)
			s.kubectl(alice, "scale", "deployment/web", "--replicas=9")
			return "open modified Deployment/web containers[name=app].env[name=A] by alice, containers[name=app].env[name=B].value by alice, containers[name=app].image by alice, spec.replicas by alice"
		},
		"applied over": func(s *space) string {
			s.apply(alice, deployment("web", 2, "image: web:x, env: [{name: B, value: b}]"))
			s.kubectl(alice, "set", "env", "deployment/web", "A-")
			return "open modified Deployment/web containers[name=app].env[name=A] by alice, containers[name=app].image by alice"
		},
		"replaced": func(s *space) string {
			must(s.try(alice, strings.Replace(declared, "value: b", "value: x", 1), "replace", "--force", "-f", "-"))(s.t)
			return "open modified Deployment/web containers[name=app].env[name=B].value by alice"
		},
		"taken over": func(s *space) string {
			s.apply(alice, strings.Replace(declared, "value: b", "value: x", 1), serverSide, "--field-manager=alice", "--force-conflicts")
			return "open modified Deployment/web containers[name=app].env[name=B].value by alice"
		},
		"deleted": func(s *space) string {
			s.kubectl(alice, "delete", "deployment/web")
			return "open deleted Deployment/web by alice"
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bothWays(t, func(t *testing.T, mode string) {
				s := newSpace(t, shared)
				s.apply(deployer, declared, mode)
				s.do("revert", s.awaitOpen(meddle(s)), "reverted")
				s.has("deployment/web", "{.spec.replicas} {.spec.template.spec.containers[0].env[*].value}", "2 a b")
				s.apply(deployer, deployment("web", 4, "image: web:2"), mode)
				s.has("deployment/web", "{.spec.replicas} {.spec.template.spec.containers[0].image}{.spec.template.spec.containers[0].env}", "4 web:2")
				s.inSync("Deployment", "web")
			})
		})
	}
}

func TestFieldsThatOnlyWorkTogetherGoTogether(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.apply(deployer, strings.Replace(deployment("web", 1, "image: web:1"), "spec:\n", "spec:\n  strategy: {type: Recreate}\n", 1))
	s.patch(alice, "deployment/web", `{"spec":{"replicas":2,"strategy":{"type":"RollingUpdate"}}}`)
	d := s.awaitOpen("open modified Deployment/web spec.replicas by alice, spec.strategy.rollingUpdate.maxSurge by alice, spec.strategy.rollingUpdate.maxUnavailable by alice, spec.strategy.type by alice")
	d = s.do("revert", d, "open", paths("spec.strategy.type"))
	equal(t, "the paths covered", d.Decision.Paths, []string{"spec.strategy.type", "spec.strategy.rollingUpdate.maxSurge", "spec.strategy.rollingUpdate.maxUnavailable"})
	s.has("deployment/web", "{.spec.replicas} {.spec.strategy}", `2 {"type":"Recreate"}`)
}

func TestTheAuthorsNextApplyAfterARevert(t *testing.T) {
	t.Parallel()
	const secrets = "---\n{apiVersion: v1, kind: Secret, metadata: {name: c}, data: {%s}}"
	bothWays(t, func(t *testing.T, mode string) {
		s := newSpace(t, shared)
		s.apply(deployer, configMap("emptied", "a: '1'")+fmt.Sprintf(secrets, "a: MQ==, b: MQ=="), mode)
		s.apply(deployer, configMap("moved", "a: '1', b: '1'"))
		s.apply(deployer, configMap("moved", "a: '1', b: '1'"), mode)
		s.patch(alice, "configmap/emptied", `{"data":null}`)
		s.patch(alice, "configmap/moved", `{"data":{"a":"9","b":"9"}}`)
		s.kubectl(alice, "delete", "secret/c")
		for _, d := range s.awaitDrifts("open", "open modified ConfigMap/emptied data.a by alice",
			"open modified ConfigMap/moved data.a by alice, data.b by alice", "open deleted Secret/c by alice") {
			s.do("revert", d, "reverted")
		}
		s.apply(deployer, configMap("emptied", "a: '2'")+configMap("moved", "a: '2'")+fmt.Sprintf(secrets, "a: Mg=="), mode)
		s.has("configmap/moved", "{.data}", `{"a":"2"}`)
		s.has("secret/c", "{.data}", `{"a":"Mg=="}`)
	})
}

func TestARevertLeavesAcceptedAndOpenFieldsWithWhoeverWroteThem(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	declared := configMap("c", "accepted: '1', open: '1', reverted: '1'")
	s.apply(deployer, declared, serverSide)
	s.patch(alice, "configmap/c", `{"data":{"accepted":"9","open":"9","reverted":"9"}}`)
	d := s.awaitOpen("open modified ConfigMap/c data.accepted by alice, data.open by alice, data.reverted by alice")
	s.do("revert", s.do("accept", d, "open", paths("data.accepted")), "open", paths("data.reverted"))
	_, err := s.try(deployer, strings.ReplaceAll(declared, "'1'", "'2'"), "apply", serverSide, "-f", "-")
	contains(t, fmt.Sprint(err), "2 conflicts", ".data.accepted", ".data.open")
}

func TestARevertDoesNotBringBackWhatTheAuthorHasDropped(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.apply(deployer, configMap("c", "a: '1', b: '1'"), serverSide)
	check(t, s.setKey(alice, "c", "b", "9"))
	s.apply(deployer, configMap("c", "a: '2'"), serverSide)
	s.judged("ConfigMap", "c")
	s.do("revert", s.awaitOpen("open modified ConfigMap/c data.b by alice"), "reverted")
	s.has("configmap/c", "{.data}", `{"a":"2"}`)
}
