package org.apache.hop.ui.core.gui;

import org.apache.hop.ui.hopgui.ISingletonProvider;

/** Hop's desktop application has this class, in a jar that is in no repository. */
public class GuiResourceImpl implements ISingletonProvider {
    private GuiResource only;

    @Override
    public Object getInstanceInternal() {
        only = only == null ? new GuiResource() : only;
        return only;
    }
}
