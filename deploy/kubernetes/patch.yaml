# Adds heldmem to a Deployment, StatefulSet or DaemonSet, and leaves its image as it is. A pod that
# meets the restricted pod security standard still does. Set the two marked lines, then:
#
#   kubectl patch deployment my-service --patch-file patch.yaml
spec:
  template:
    spec:
      initContainers:
        - name: heldmem
          image: registry.example/heldmem  # Built from the Containerfile beside this file.
          command: [cp, -Rf, /opt/heldmem/bin, /opt/heldmem/lib, /heldmem/]
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {cpu: 500m, memory: 64Mi}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: heldmem, mountPath: /heldmem}
      containers:
        - name: app  # The name of your container.
          env:
            - {name: LD_PRELOAD, value: /opt/heldmem/lib/libheldmem.so}
            - {name: HELDMEM_DIR, value: /var/heldmem/snapshots}
          volumeMounts:
            - {name: heldmem, mountPath: /opt/heldmem, readOnly: true}
            - {name: heldmem-snapshots, mountPath: /var/heldmem/snapshots}
      volumes:
        - name: heldmem
          emptyDir: {}
        # Outlives the container but not the pod, for which it takes a persistentVolumeClaim. It has
        # no sizeLimit, since passing one evicts the pod; HELDMEM_KEEP bounds it.
        - name: heldmem-snapshots
          emptyDir: {}
