/** What a host, such as the pipeline engine, Spark or Hop, needs beside the API. It may change from one release to the next. */
package dev.pystep.spi;
