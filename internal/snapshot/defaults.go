package snapshot

import (
	"slices"
	"strings"

	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/field"
)

// Comparison needs no table of defaults, because both sides have been through
// the API server. These tables serve the two moments that have only one side:
// an author declaring what someone else created, and creating an object again.

// generated lists what the server makes anew for each object.
var generated = map[string]field.Patterns{
	"Service": field.MustPatterns("spec.clusterIP", "spec.clusterIPs", "spec.ipFamilies", "spec.healthCheckNodePort", "spec.ports[*].nodePort"),
	"Job.batch": field.MustPatterns("spec.selector",
		`metadata.labels["batch.kubernetes.io/controller-uid"]`, "metadata.labels.controller-uid",
		`metadata.labels["batch.kubernetes.io/job-name"]`, "metadata.labels.job-name",
		`spec.template.metadata.labels["batch.kubernetes.io/controller-uid"]`, "spec.template.metadata.labels.controller-uid",
		`spec.template.metadata.labels["batch.kubernetes.io/job-name"]`, "spec.template.metadata.labels.job-name"),
	"Deployment.apps": field.MustPatterns(`metadata.annotations["deployment.kubernetes.io/revision"]`),
	"DaemonSet.apps":  field.MustPatterns(`metadata.annotations["deprecated.daemonset.template.generation"]`),
	"Namespace":       field.MustPatterns(`metadata.labels["kubernetes.io/metadata.name"]`, "spec.finalizers"),
	"Pod":             field.MustPatterns("spec.nodeName", "spec.ephemeralContainers"),
	"PersistentVolume": field.MustPatterns("spec.claimRef.uid", "spec.claimRef.resourceVersion",
		"metadata.finalizers[=kubernetes.io/pv-protection]"),
	"PersistentVolumeClaim": field.MustPatterns("spec.volumeName", "metadata.finalizers[=kubernetes.io/pvc-protection]",
		`metadata.annotations["pv.kubernetes.io/bind-completed"]`, `metadata.annotations["pv.kubernetes.io/bound-by-controller"]`,
		`metadata.annotations["volume.kubernetes.io/selected-node"]`),
}

// WithoutGenerated returns content without the values that belonged to one
// incarnation of the object. Those that an author declared stay.
func WithoutGenerated(kind drift.Kind, content *field.Value, declared field.Set) *field.Value {
	if content.Get("spec", "manualSelector").Text() == "true" {
		return content
	}
	stripped := generated[kind.String()].Rewrite(content, func(v *field.Value) *field.Value {
		if v.Text() == "None" { // a headless Service's address is a choice
			return v
		}
		return nil
	})
	var keep []field.Place
	for _, d := range field.Diff(content, stripped) {
		// With no apply to go by, a node port is likelier chosen, or relied on, than not.
		if d.To == nil && (declared.Has(d.Path) || declared == nil && d.Path.Last() == "nodePort") {
			keep = append(keep, d.Place)
		}
	}
	return field.Take(stripped, content, keep)
}

// builtInDefaults are the values that the API server fills in, by field name.
// Unlike a CRD's, they are missing from the published schemas.
var builtInDefaults = func() map[string][]string {
	table := map[string][]string{}
	for entry := range strings.FieldsSeq(`
		resources={} securityContext={} metadata={} creationTimestamp=null
		imagePullPolicy=IfNotPresent|Always terminationMessagePath=/dev/termination-log terminationMessagePolicy=File
		dnsPolicy=ClusterFirst restartPolicy=Always schedulerName=default-scheduler terminationGracePeriodSeconds=30
		protocol=TCP scheme=HTTP defaultMode=420 divisor=0 apiVersion=v1 apiGroup=rbac.authorization.k8s.io
		timeoutSeconds=1 periodSeconds=10 successThreshold=1 failureThreshold=3
		replicas=1 revisionHistoryLimit=10 progressDeadlineSeconds=600 maxSurge=25%|0 maxUnavailable=25%|1 partition=0
		type=RollingUpdate|ClusterIP|Opaque podManagementPolicy=OrderedReady whenDeleted=Retain whenScaled=Retain
		sessionAffinity=None ipFamilyPolicy=SingleStack internalTrafficPolicy=Cluster externalTrafficPolicy=Cluster
		allocateLoadBalancerNodePorts=true volumeMode=Filesystem minReplicas=1
		backoffLimit=6 completions=1 parallelism=1 completionMode=NonIndexed suspend=false manualSelector=false
		podReplacementPolicy=TerminatingOrFailed concurrencyPolicy=Allow successfulJobsHistoryLimit=3 failedJobsHistoryLimit=1`) {
		name, values, _ := strings.Cut(entry, "=")
		table[name] = strings.Split(values, "|")
	}
	return table
}()

// Defaults lists the fields that an apply left out and that hold what the server would fill in.
func Defaults(kind drift.Kind, content *field.Value, shape *field.Shape, asserted field.Set) []field.Path {
	finder := defaultFinder{
		builtIn:   !strings.Contains(kind.Group, ".") || strings.HasSuffix(kind.Group, ".k8s.io"),
		generated: generated[kind.String()],
	}
	return finder.find(field.Root, content, shape, asserted)
}

type defaultFinder struct {
	builtIn   bool
	generated field.Patterns
}

func (f defaultFinder) find(path field.Path, parent *field.Value, shape *field.Shape, asserted field.Set) []field.Path {
	var found []field.Path
	for key, child := range parent.Children() {
		at := path.Child(parent, key)
		if asserted[key] == nil && f.isDefault(at, parent, key, shape) {
			found = append(found, at)
		} else {
			found = append(found, f.find(at, child, shape.Child(key), asserted[key])...)
		}
	}
	return found
}

func (f defaultFinder) isDefault(path field.Path, parent *field.Value, key string, shape *field.Shape) bool {
	v := parent.Get(key)
	if f.generated.Cover(path) {
		return true
	}
	if v.Len() > 0 && (v.IsObject() || v.IsKeyed()) {
		for member := range v.Children() {
			if !f.isDefault(path.Child(v, member), v, member, shape.Child(key)) {
				return false
			}
		}
		return true
	}
	// Only a field that the schema names has a default: a label called "replicas" does not.
	if shape == nil || shape.Members[key] == nil {
		return false
	}
	spelling := v.Text()
	if v.IsObject() {
		spelling = "{}"
	}
	return field.Equal(v, shape.Members[key].Default) ||
		f.builtIn && (slices.Contains(builtInDefaults[key], spelling) || key == "targetPort" && field.Equal(v, parent.Get("port")))
}
