FROM node:26-bookworm-slim AS build
WORKDIR /src
COPY package.json package-lock.json ./
COPY tools/package.json tools/
RUN npm ci --workspaces=false --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build:binary && sh cmd/build/image-root.sh /image

FROM scratch
COPY --from=build /image /
USER 65532:65532
ENV HOME=/tmp
WORKDIR /data
ENTRYPOINT ["/venn"]
