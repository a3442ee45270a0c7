title: The server counts a DaemonSet's template changes in an annotation, inside the write of whoever makes one
kind: revert
steps:
  - as: deployer
    kubectl: [apply, -f, "-"]
    stdin: |
      apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: agent}
      spec:
        selector: {matchLabels: {app: agent}}
        template:
          metadata: {labels: {app: agent}}
          spec: {containers: [{name: app, image: "registry.example.com/agent:1.0"}]}
  - as: alice
    kubectl: [set, image, daemonset/agent, "app=registry.example.com/agent:hotfix"]
expect:
  - kind: DaemonSet
    name: agent
    change: modified
    fields: [image]
reverted:
  - kubectl: [get, daemonset/agent, -o, "jsonpath={.spec.template.spec.containers[0].image}"]
    prints: registry.example.com/agent:1.0
