title: An autoscaler is edited through an older API version than the one that is watched
kind: missed-drift
steps:
  - as: deployer
    kubectl: [apply, -f, "-"]
    stdin: |
      apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 6}
  - as: alice
    kubectl: [patch, horizontalpodautoscalers.v1.autoscaling/web, -p, '{"spec":{"maxReplicas":60}}']
expect:
  - kind: HorizontalPodAutoscaler
    name: web
    change: modified
    fields: [maxReplicas]
reverted:
  - kubectl: [get, hpa/web, -o, "jsonpath={.spec.maxReplicas}"]
    prints: "6"
