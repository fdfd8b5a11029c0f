# A StatefulSet, because an instance's name, broker session and state belong together.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: misheard
  labels:
    app.kubernetes.io/name: misheard
spec:
  serviceName: misheard
  # Before raising this, set MISHEARD_ONLY below, or every pod answers and counts every utterance.
  replicas: 1
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: misheard
  template:
    metadata:
      labels:
        app.kubernetes.io/name: misheard
    spec:
      automountServiceAccountToken: false
      # Kubernetes would otherwise set MISHEARD_ variables of its own, named after the Service.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: misheard
          image: misheard
          envFrom:
            - configMapRef:
                name: misheard
          env:
            - name: MISHEARD_INSTANCE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: MISHEARD_PASSWORD_FILE
              value: /run/secrets/misheard/password
            # Pod misheard-3 then takes the streams named misheard-3/..., of every source.
            # - name: MISHEARD_ONLY
            #   value: +/$(MISHEARD_INSTANCE)
          ports:
            - name: metrics
              containerPort: 21950
          # The first start compiles the kernels.
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 5
            failureThreshold: 60
          # /healthz asks only the event loop: a restart cannot cure a broker's outage.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: state, mountPath: /var/lib/misheard}
            - {name: bundles, mountPath: /bundles, readOnly: true}
            - {name: password, mountPath: /run/secrets/misheard, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: bundles
          persistentVolumeClaim: {claimName: misheard-bundles, readOnly: true}
        - name: password
          secret: {secretName: misheard}
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
