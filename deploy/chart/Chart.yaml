apiVersion: v2
name: inquiro
description: A self-hosted research service whose reports cite a stored passage for every claim
type: application
version: 0.1.0
appVersion: "0.1.0"
