title: A namespace's pod security label is relaxed, and an annotation is added
kind: missed-drift
steps:
  - as: deployer
    kubectl: [apply, -f, "-"]
    stdin: |
      apiVersion: v1
      kind: Namespace
      metadata: {name: $NS, labels: {pod-security.kubernetes.io/warn: restricted}}
  - as: alice
    kubectl: [label, --overwrite, namespace/$NS, pod-security.kubernetes.io/warn=privileged]
  - as: alice
    kubectl: [annotate, namespace/$NS, note=temporary]
expect:
  - kind: Namespace
    name: $NS
    change: modified
    fields: [pod-security, note]
reverted:
  - kubectl: [get, namespace/$NS, -o, "jsonpath={.metadata.labels.pod-security\\.kubernetes\\.io/warn}{.metadata.annotations.note}"]
    prints: restricted
