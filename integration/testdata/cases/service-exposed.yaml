title: A Service is made a LoadBalancer, and the server allocates a port that must go too
kind: revert
steps:
  - as: deployer
    kubectl: [apply, -f, "-"]
    stdin: |
      apiVersion: v1
      kind: Service
      metadata: {name: web}
      spec: {selector: {app: web}, ports: [{port: 80}]}
  - as: alice
    kubectl: [patch, service/web, -p, '{"spec":{"type":"LoadBalancer"}}']
expect:
  - kind: Service
    name: web
    change: modified
    fields: [type, nodePort, externalTrafficPolicy, allocateLoadBalancerNodePorts]
reverted:
  - kubectl: [get, service/web, -o, "jsonpath={.spec.type}{.spec.ports[0].nodePort}"]
    prints: ClusterIP
