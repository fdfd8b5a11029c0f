apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - statefulset.yaml
  - service.yaml
images:
  # Add newName for the registry that you pushed deploy/Dockerfile's image to.
  - name: misheard
    newTag: 0.1.0
configMapGenerator:
  # Any MISHEARD_ variable. The bundles are on the volume claim misheard-bundles.
  - name: misheard
    literals:
      - MISHEARD_BROKER=mqtts://broker.example.com:8883
      - MISHEARD_USERNAME=misheard
      - MISHEARD_BUNDLE=/bundles/default
