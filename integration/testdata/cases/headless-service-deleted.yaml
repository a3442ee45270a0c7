title: A deleted headless Service must come back headless
kind: revert
steps:
  - as: deployer
    kubectl: [apply, -f, "-"]
    stdin: |
      apiVersion: v1
      kind: Service
      metadata: {name: web}
      spec: {selector: {app: web}, clusterIP: None, ports: [{port: 80}]}
  - as: alice
    kubectl: [delete, service/web]
expect:
  - kind: Service
    name: web
    change: deleted
reverted:
  - kubectl: [get, service/web, -o, "jsonpath={.spec.clusterIP}"]
    prints: None
