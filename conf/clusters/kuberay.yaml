# A KubeRay cluster for fsr that scales from 0 to 16 workers. It has not been run on Kubernetes.
#
# The image is any with Python 3.11 or later and `pip install` of this project. Give it a file
# ~/ray_bootstrap_config.yaml that holds {}, or Ray's head probes cloud metadata addresses.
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
  rayVersion: "2.61.0"  # the image's; without it, KubeRay's health checks need wget, which slim images lack
  enableInTreeAutoscaling: true
  autoscalerOptions:
    idleTimeoutSeconds: 60
    env: &environment
      - {name: RAY_USAGE_STATS_ENABLED, value: "0"}
      - {name: RAY_USAGE_STATS_REPORT_URL, value: "http://127.0.0.1:9"}
      - {name: RAY_AUTH_MODE, value: token}
      - name: RAY_AUTH_TOKEN
        valueFrom:
          secretKeyRef: {name: fsr-ray, key: token}
  headGroupSpec:
    rayStartParams:
      num-cpus: "0"  # the head runs the driver only
    template:
      spec:
        containers:
          - name: head
            image: your-registry/fsr
            env: *environment
            resources:
              limits: {cpu: "2", memory: 8Gi}
            volumeMounts:
              - {name: runs, mountPath: /runs}
        volumes:
          - name: runs
            persistentVolumeClaim: {claimName: fsr-runs}
  workerGroupSpecs:
    - groupName: workers
      replicas: 0
      minReplicas: 0
      maxReplicas: 16
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: worker
              image: your-registry/fsr
              env: *environment
              resources:
                limits: {cpu: "8", memory: 16Gi}
