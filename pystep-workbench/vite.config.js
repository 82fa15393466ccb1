// The server forbids caching, so names need no hash.
export default {
  build: {
    chunkSizeWarningLimit: 1000,
    rollupOptions: { output: { entryFileNames: "assets/app.js", assetFileNames: "assets/app[extname]" } },
  },
};
