title: A deleted Service gets a new address, which is not drift
kind: revert
steps:
  - as: deployer
    kubectl: [apply, -f, "-"]
    stdin: |
      apiVersion: v1
      kind: Service
      metadata: {name: web}
      spec: {selector: {app: web}, type: NodePort, ports: [{port: 80}]}
  - as: alice
    kubectl: [delete, service/web]
expect:
  - kind: Service
    name: web
    change: deleted
reverted:
  - kubectl: [get, service/web, -o, "jsonpath={.spec.type} {.spec.ports[0].port}"]
    prints: NodePort 80
