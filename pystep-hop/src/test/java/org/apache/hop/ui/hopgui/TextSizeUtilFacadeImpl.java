package org.apache.hop.ui.hopgui;

import org.eclipse.swt.graphics.GC;
import org.eclipse.swt.graphics.Point;
import org.eclipse.swt.widgets.Display;

/** Hop's desktop application has this class, in a jar that is in no repository. */
public class TextSizeUtilFacadeImpl extends TextSizeUtilFacade {
    @Override
    Point textExtentInternal(String text) {
        GC canvas = new GC(Display.getCurrent());
        Point size = canvas.textExtent(text);
        canvas.dispose();
        return size;
    }
}
