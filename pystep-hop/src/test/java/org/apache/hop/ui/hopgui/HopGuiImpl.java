package org.apache.hop.ui.hopgui;

/** Hop's desktop application has this class, in a jar that is in no repository. */
public class HopGuiImpl implements ISingletonProvider {
    private HopGui only;

    @Override
    public Object getInstanceInternal() {
        only = only == null ? new HopGui() : only;
        return only;
    }
}
