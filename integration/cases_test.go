package integration

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"plumbline.dev/plumbline/internal/sandbox"
)

// scenario is a file in testdata/cases; the README there explains its keys.
type scenario struct {
	Title, Kind string
	Steps       []struct {
		As      string
		Kubectl []string
		Stdin   string
		Wait    int
	}
	Expect []struct {
		Kind, Name, Change string
		Fields             []string
	}
	Revert   string
	Reverted []struct {
		Kubectl []string
		Prints  string
	}
	NeverShown []string `yaml:"never_shown"`
}

// clientSideOnly are the cases whose manifests the API server refuses to apply server-side.
var clientSideOnly = []string{"duplicate-env-names", "unknown-field-dropped", "duplicate-env-edited"}

func TestCases(t *testing.T) {
	t.Parallel()
	lacking(t, cluster.NoControllers)
	files := must(filepath.Glob("testdata/cases/*.yaml"))(t)
	if len(files) == 0 {
		t.Fatal("there are no cases")
	}
	for _, file := range files {
		var c scenario
		decoder := yaml.NewDecoder(bytes.NewReader(must(os.ReadFile(file))(t)))
		decoder.KnownFields(true)
		check(t, decoder.Decode(&c))
		name := strings.TrimSuffix(filepath.Base(file), ".yaml")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if slices.Contains(clientSideOnly, name) {
				c.run(t, "--server-side=false")
			} else {
				bothWays(t, c.run)
			}
		})
	}
}

func (c scenario) run(t *testing.T, mode string) {
	s := newSpace(t, shared)
	objects := c.play(s, mode)
	judged := func() {
		for _, object := range objects {
			s.judged(object[0], object[1])
		}
	}
	judged()
	var open []driftDoc
	eventually(t, func() error {
		open = s.drifts("open")
		return c.compare(s, open)
	})
	for _, d := range open {
		s.get(t, admin, "/drifts/"+d.ID)
		s.decide(t, bob, "revert", d, `"dryRun":true`)
		c.revert(s, d)
	}
	for _, r := range c.Reverted {
		equal(t, strings.Join(r.Kubectl, " "), strings.TrimSpace(s.kubectl(admin, r.Kubectl...)), s.expand(r.Prints))
	}
	if c.Revert != "refused" {
		s.awaitControllers()
		judged()
		s.awaitDrifts("open")
	}
	if len(c.NeverShown) > 0 {
		s.neverShown(c.NeverShown...)
	}
}

// play runs the steps, and returns the kind and name of each object that should then be on record.
func (c scenario) play(s *space, mode string) (objects [][2]string) {
	users := map[string]sandbox.User{"deployer": deployer, "alice": alice}
	for _, step := range c.Steps {
		args := step.Kubectl
		switch {
		case step.Wait > 0:
			s.awaitControllers()
			continue
		case step.As == "deployer" && args[0] == "apply":
			args = append(slices.Clone(args), mode)
			for documents := yaml.NewDecoder(strings.NewReader(step.Stdin)); ; {
				var object struct {
					Kind     string
					Metadata struct{ Name string }
				}
				if documents.Decode(&object) != nil {
					break
				}
				objects = append(objects, [2]string{object.Kind, object.Metadata.Name})
			}
		case step.As == "deployer" && args[0] == "delete":
			kind, name, _ := strings.Cut(args[1], "/")
			s.judged(kind, name)
			objects = slices.DeleteFunc(objects, func(o [2]string) bool { return strings.EqualFold(o[0], kind) && o[1] == name })
			defer s.retired(kind, name)
		}
		// New RBAC rules and new kinds take a moment to be served.
		eventually(s.t, func() error {
			_, err := s.try(users[step.As], step.Stdin, args...)
			if err != nil && !strings.Contains(err.Error(), "(Forbidden)") && !strings.Contains(err.Error(), "no matches for kind") {
				s.t.Fatal(err)
			}
			return err
		})
	}
	return objects
}

// awaitControllers waits until every workload's controller has seen its latest spec.
func (s *space) awaitControllers() {
	eventually(s.t, func() error {
		lines := s.kubectl(admin, "get", "deployments,daemonsets,statefulsets", "-o", `jsonpath={range .items[*]}{.metadata.generation}={.status.observedGeneration}{"\n"}{end}`)
		return expect(!slices.ContainsFunc(strings.Fields(lines), func(line string) bool {
			generation, observed, _ := strings.Cut(line, "=")
			return generation != observed
		}), "a controller is behind: %s", lines)
	})
}

func (c scenario) compare(s *space, open []driftDoc) error {
	if len(open) != len(c.Expect) {
		return expect(false, "open drift is %s, want %+v", open, c.Expect)
	}
	for _, want := range c.Expect {
		i := slices.IndexFunc(open, func(d driftDoc) bool {
			return d.Resource.Kind == want.Kind && d.Resource.Name == s.expand(want.Name) && d.Change == want.Change && d.Actor.Name == alice.Name
		})
		if i < 0 {
			return expect(false, "open drift is %s, want %+v by alice", open, want)
		}
		for _, token := range want.Fields {
			if !slices.ContainsFunc(open[i].Fields, func(f fieldDoc) bool { return strings.Contains(f.Path, token) }) {
				return expect(false, "no path has %q: %s", token, open[i])
			}
		}
		for _, f := range open[i].Fields {
			if !slices.ContainsFunc(want.Fields, func(token string) bool { return strings.Contains(f.Path, token) }) || f.Actor.String() != "alice" {
				return expect(false, "%s is not expected: %s", f.Path, open[i])
			}
		}
	}
	return nil
}

func (c scenario) revert(s *space, d driftDoc) {
	switch c.Revert {
	case "":
		s.do("revert", d, "reverted")
	case "recreate":
		s.decide(s.t, bob, "revert", d).refused(s.t, http.StatusUnprocessableEntity, "needs-recreate")
		s.do("revert", d, "reverted", `"recreate":true`)
	default:
		s.decide(s.t, bob, "revert", d).refused(s.t, http.StatusUnprocessableEntity, "refused")
		s.decide(s.t, bob, "revert", d, `"recreate":true`, `"confirm":true`).refused(s.t, http.StatusUnprocessableEntity, "refused")
		equal(s.t, "the state", s.reload(d).State, "open")
	}
}
