apiVersion: v1
kind: Service
metadata:
  name: misheard
  labels:
    app.kubernetes.io/name: misheard
spec:
  clusterIP: None
  # A pod that is not ready is the one whose metrics are wanted most.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: misheard
  ports:
    - name: metrics
      port: 21950
      targetPort: metrics
