title: The controller manager fills in a service account's token Secret
kind: false-drift
steps:
  - as: deployer
    kubectl: [apply, -f, "-"]
    stdin: |
      apiVersion: v1
      kind: ServiceAccount
      metadata: {name: robot}
      ---
      apiVersion: v1
      kind: Secret
      type: kubernetes.io/service-account-token
      metadata: {name: robot, annotations: {kubernetes.io/service-account.name: robot}}
  - as: deployer
    kubectl: [wait, "--for=jsonpath={.data.token}", secret/robot, --timeout=60s]
expect: []
