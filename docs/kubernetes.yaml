# A service that leases its worker IDs from Kubernetes. Put in your own image, and
# apply this with: kubectl apply --namespace NAMESPACE --filename kubernetes.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: orders
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: atomicgen
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: orders-atomicgen
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: atomicgen
subjects:
  - kind: ServiceAccount
    name: orders
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
spec:
  replicas: 3
  selector:
    matchLabels:
      app: orders
  template:
    metadata:
      labels:
        app: orders
    spec:
      serviceAccountName: orders
      containers:
        - name: orders
          image: registry.example/orders:1.0
          readinessProbe: # a route that calls lease.Ready
            httpGet: {path: /ready, port: 8080}
            periodSeconds: 2
          env:
            # For the command, and a service that passes it to storeurl.Open.
            - name: ATOMICGEN_STORE
              value: "kubernetes://"
