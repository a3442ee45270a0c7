title: An empty list is admitted as [] and read back as null, so the admission is not equal to its event
kind: false-drift
steps:
  - as: deployer
    kubectl: [apply, -f, "-"]
    stdin: |
      apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata: {name: reader}
      rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
  - as: deployer
    kubectl: [apply, -f, "-"]
    stdin: |
      apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata: {name: reader}
      rules: []
expect: []
