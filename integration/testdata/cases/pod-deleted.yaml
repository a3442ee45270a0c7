title: A bare Pod, which admission plugins complete, is deleted
kind: revert
steps:
  - as: deployer
    kubectl: [wait, --for=create, serviceaccount/default, --timeout=60s]
  - as: deployer
    kubectl: [apply, -f, "-"]
    stdin: |
      apiVersion: v1
      kind: Pod
      metadata: {name: tool}
      spec: {containers: [{name: app, image: "registry.example.com/tool:1.0"}]}
  - as: alice
    kubectl: [delete, pod/tool]
expect:
  - kind: Pod
    name: tool
    change: deleted
reverted:
  - kubectl: [get, pod/tool, -o, "jsonpath={.spec.containers[0].image}"]
    prints: registry.example.com/tool:1.0
