# An acceptance under Kubeflow's MPI Operator, on two nodes with eight NICs each.
#
# Set the image, the RDMA resource and networks of your device plug-in, and -np as replicas x slots.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: crosstalk-accept
spec:
  slotsPerWorker: 8
  launcherCreationPolicy: WaitForWorkersReady
  runPolicy:
    cleanPodPolicy: Running
    backoffLimit: 0  # a FAIL is an answer, and must not be tried again until it passes
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      restartPolicy: Never
      template:
        spec:
          containers:
            - name: launcher
              image: crosstalk
              command: [mpirun, --allow-run-as-root, -np, "16", --mca, plm_rsh_args,
                        "-o StrictHostKeyChecking=accept-new -o ConnectionAttempts=10",
                        crosstalk, accept, --control-nic, eth0, --budget, 10m, --force,
                        -o, /results/accept.h5, --html, /results/accept.html]
    Worker:
      replicas: 2
      template:
        metadata:
          labels: {app: crosstalk-accept}
          annotations:
            k8s.v1.cni.cncf.io/networks: rail0,rail1,rail2,rail3,rail4,rail5,rail6,rail7
        spec:
          affinity:
            podAntiAffinity:  # two workers on one node would test no cable between nodes
              requiredDuringSchedulingIgnoredDuringExecution:
                - topologyKey: kubernetes.io/hostname
                  labelSelector:
                    matchLabels: {app: crosstalk-accept}
          containers:
            - name: worker
              image: crosstalk
              command: [sh, -c, "ssh-keygen -A && exec /usr/sbin/sshd -De"]
              readinessProbe:
                tcpSocket: {port: 22}
              securityContext:
                capabilities:
                  add: [IPC_LOCK]
              resources:
                limits: {rdma/rdma_shared_device_a: 1}
              volumeMounts:
                - {name: results, mountPath: /results}
                - {name: shared-memory, mountPath: /dev/shm}
          volumes:
            - name: results
              persistentVolumeClaim: {claimName: crosstalk-results}
            - name: shared-memory
              emptyDir: {medium: Memory}
