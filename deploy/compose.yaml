# Runs an existing image under heldmem. With heldmem.tar.gz beside this file:
#
#   IMAGE=my-service:1.2 docker compose up --build --detach
#   docker compose exec app /opt/heldmem/bin/heldmem report 1
services:
  app:
    build:
      context: .
      dockerfile: Containerfile
      args:
        BASE: ${IMAGE:-set-IMAGE-to-your-image}
    mem_limit: 2g
    restart: on-failure
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    volumes:
      - snapshots:/var/heldmem/snapshots

volumes:
  snapshots:
