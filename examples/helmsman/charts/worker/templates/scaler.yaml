apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ .Release.Name }}
spec:
  scaleTargetRef:
    name: {{ .Release.Name }}
  triggers:
    - type: cpu
      metricType: Utilization
      metadata:
        value: "60"
