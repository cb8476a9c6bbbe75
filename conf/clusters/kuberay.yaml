# A KubeRay cluster for fsr. This example has not been run; docs/clusters.md says what has.
#
# The image is any with Python 3.11 or later and `pip install` of this project.
#
#   kubectl create secret generic fsr-ray --from-literal=token="$RAY_AUTH_TOKEN"
#   kubectl apply -f kuberay.yaml
#   kubectl port-forward service/fsr-head-svc 8265 &
#   RAY_AUTH_MODE=token fsr submit pie-kim data.path=/faces/pie --workspace /runs
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: fsr-runs
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
---
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: fsr
spec:
  headGroupSpec:
    rayStartParams:
      num-cpus: "0"  # the head runs the driver only
    template:
      spec:
        containers:
          - name: head
            image: your-registry/fsr:0.1.0
            env: &environment
              - {name: RAY_USAGE_STATS_ENABLED, value: "0"}
              - {name: RAY_AUTH_MODE, value: token}
              - name: RAY_AUTH_TOKEN
                valueFrom:
                  secretKeyRef: {name: fsr-ray, key: token}
            resources:
              limits: {cpu: "2", memory: 8Gi}
            volumeMounts:
              - {name: runs, mountPath: /runs}
        volumes:
          - name: runs
            persistentVolumeClaim: {claimName: fsr-runs}
  workerGroupSpecs:
    - groupName: workers
      replicas: 4
      minReplicas: 0
      maxReplicas: 16
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: worker
              image: your-registry/fsr:0.1.0
              env: *environment
              resources:
                limits: {cpu: "8", memory: 16Gi}
