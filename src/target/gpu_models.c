#include "target/gpu_models.h"

#include "base/array.h"

static const kf_brand geforce = {KF_CODE_SASS, KF_MARKET_CONSUMER, "GeForce ", "", "NVIDIA GT GTX"};
static const kf_brand gt = {KF_CODE_SASS, KF_MARKET_CONSUMER, "GeForce GT ", "", "NVIDIA"};
static const kf_brand gtx = {KF_CODE_SASS, KF_MARKET_CONSUMER, "GeForce GTX ", "", "NVIDIA"};
static const kf_brand rtx = {KF_CODE_SASS, KF_MARKET_CONSUMER, "GeForce RTX ", "", "NVIDIA"};
static const kf_brand titan = {KF_CODE_SASS, KF_MARKET_CONSUMER, "TITAN ", "", "NVIDIA GeForce"};
static const kf_brand quadro = {KF_CODE_SASS, KF_MARKET_WORKSTATION, "Quadro ", "", "NVIDIA GRID"};
static const kf_brand workstation = {KF_CODE_SASS, KF_MARKET_WORKSTATION, "", "", "NVIDIA Quadro"};
static const kf_brand rtx_a = {KF_CODE_SASS, KF_MARKET_WORKSTATION, "RTX ", "", "NVIDIA Quadro"};
static const kf_brand rtx_ada = {KF_CODE_SASS, KF_MARKET_WORKSTATION, "RTX ", " Ada Generation",
                                 "NVIDIA Quadro"};
static const kf_brand rtx_pro = {KF_CODE_SASS, KF_MARKET_WORKSTATION, "RTX PRO ", " Blackwell", "NVIDIA"};
static const kf_brand tesla = {KF_CODE_SASS, KF_MARKET_DATA_CENTRE, "Tesla ", "", "NVIDIA GRID"};
static const kf_brand grid = {KF_CODE_SASS, KF_MARKET_DATA_CENTRE, "GRID ", "", "NVIDIA"};
static const kf_brand data_centre = {KF_CODE_SASS, KF_MARKET_DATA_CENTRE, "", "", "NVIDIA Tesla GRID"};
static const kf_brand dgx = {KF_CODE_SASS, KF_MARKET_WORKSTATION, "", "", "NVIDIA Tesla"};
static const kf_brand mining = {KF_CODE_SASS, KF_MARKET_CONSUMER, "", "", "NVIDIA"};
static const kf_brand jetson = {KF_CODE_SASS, KF_MARKET_EMBEDDED, "Jetson ", "", "NVIDIA Tegra DRIVE IGX"};
static const kf_brand instinct = {KF_CODE_AMD, KF_MARKET_DATA_CENTRE, "Instinct ", "", "AMD Radeon"};
static const kf_brand radeon = {KF_CODE_AMD, KF_MARKET_CONSUMER, "Radeon ", "", "AMD"};
static const kf_brand rx = {KF_CODE_AMD, KF_MARKET_CONSUMER, "Radeon RX ", "", "AMD"};
static const kf_brand radeon_pro = {KF_CODE_AMD, KF_MARKET_WORKSTATION, "Radeon PRO ", "", "AMD"};

/* In rising order. A name that was sold with several capabilities stands in each of their rows. Fermi is here
 * because many of its names are shared with Kepler's, or differ only by a label (Quadro 4000, Quadro RTX
 * 4000). The first model of a capability is its example in messages. */
static const kf_series series[] = {
    {20, &gtx, "480, 465, 470, 480M, 560, 560 Ti, 570, 580, 590"},
    {20, &quadro, "4000, 5000, 5000M, 5010M, 6000, 7000"},
    {20, &tesla, "C2050, C2070, C2075, M2050, M2070, M2075, M2090"},
    {21, &gtx, "460, 550 Ti, 560, 560 Ti, 670M, 675M"},
    {21, &geforce, "610M, 705A, 705M, 710A, 710M, 720A, 800A, 800M, 810M, 820A, 820M"},
    {21, &gt, "430, 440, 520, 610, 620, 620M, 625, 625M, 630, 630M, 635M, 640, 640 (GDDR3), 640M LE, 645"},
    {21, &gt, "705, 720M, 730 (DDR3 128-bit)"},
    {21, &quadro, "600, 1000M, 2000, 2000M, 3000M, 4000M"},
    {21, &workstation, "NVS 310, NVS 315, NVS 4200M, NVS 5200M, NVS 5400M"},

    {30, &gtx, "680, 645, 650, 650 Ti, 650 Ti BOOST, 660, 660 Ti, 670, 690, 760, 760 Ti, 770, 760A"},
    {30, &geforce, "710A, 810M, 820M"},
    {30, &gt, "630, 640, 640M, 640M LE, 645M, 650M, 730M, 740, 740M, 745A, 745M, 750M, 755M"},
    {30, &gtx, "660M, 670MX, 675MX, 680M, 680MX, 760M, 765M, 770M, 775M, 780M, 860M, 870M, 880M"},
    {30, &quadro, "410, K420, K600, K2000, K2000D, K4000, K4200, K5000"},
    {30, &quadro, "K500M, K1000M, K1100M, K2000M, K2100M, K3000M, K3100M, K4000M, K4100M, K5000M, K5100M"},
    {30, &workstation, "NVS 510, NVS 1000"},
    {30, &tesla, "K8, K10=K10 G1=K10 G2"},
    {30, &grid, "K1=K100=K120Q=K140Q=K160Q=K180Q, K2=K200=K220Q=K240Q=K260Q=K280Q, K340, K520"},
    {32, &jetson, "TK1=Tegra K1=GK20A"},
    {35, &tesla, "K20=K20c=K20m=K20s, K20X=K20Xm, K40=K40c=K40d=K40m=K40s=K40st=K40t"},
    {35, &geforce, "710A, 710M, 805A, 810A, 825M, 910M, 920A, 920M"},
    {35, &gt, "630, 635, 640, 640 (GDDR5), 705, 710, 720, 720M, 730M, 735M, 740M, 730A, 740A"},
    {35, &gt, "730=730 GDDR5=730 DDR3 64-bit"},
    {35, &gtx, "780, 780 Ti, TITAN, TITAN Black, TITAN Z"},
    {35, &quadro, "K510M, K610M, K5200, K6000"},
    {37, &tesla, "K80"},

    {50, &gtx, "750, 745, 750 Ti, 850M, 860M, 950M, 960M, 850A, 950A, 960A"},
    {50, &geforce, "830M, 840M, 845M, 920MX, 930M, 930MX, 940M, 940MX, 945M, MX110, MX130"},
    {50, &geforce, "830A, 840A, 930A, 940A, 945A"},
    {50, &quadro, "K620, K1200, K2200, K620M, K2200M, M500M, M520, M600M, M620, M1000M, M1200, M2000M"},
    {50, &workstation, "NVS 810"},
    {50, &tesla, "M10"},
    {52, &gtx, "980, 750 v2, 950, 960, 970, 980 Ti, 965M, 970M, 980M, TITAN X"},
    {52, &quadro, "M2000, M4000, M5000, M6000, M2200, M3000M, M4000M, M5000M, M5500=M5500M"},
    {52, &tesla, "M4, M6, M40, M60"},
    {53, &jetson, "Nano, TX1=Tegra X1"},

    {60, &tesla, "P100=P100C=P100L=P100X"},
    {60, &quadro, "GP100"},
    {60, &mining, "CMP 100-100"},
    {61, &gtx, "1080, 1050, 1050 Ti, 1060, 1070, 1070 Ti, 1080 Ti"},
    {61, &geforce, "MX150, MX230, MX250, MX330, MX350"},
    {61, &gt, "1010, 1030"},
    {61, &titan, "X (Pascal), Xp=GTX Xp"},
    {61, &quadro, "P400, P500, P520, P600, P620, P1000, P2000, P2200, P3000, P3200, P4000, P4200"},
    {61, &quadro, "P5000, P5200, P6000"},
    {61, &tesla, "P4, P6, P10, P40"},
    {61, &mining, "P102-100=P102, P104-100=P104, P104-101, P106-090, P106-100=P106, P106M"},
    {62, &jetson, "TX2=TX2i=Tegra X2, TX2 NX"},

    {70, &titan, "V"},
    {70, &quadro, "GV100"},
    {70, &tesla, "V100=V100D=V100DX=V100L=V100X=PG500-216=PG503-216, V100S"},
    {70, &mining, "CMP 100-200, CMP 100-210"},
    {72, &jetson, "Xavier, AGX Xavier=AGX Xavier Industrial, Xavier NX"},

    {75, &geforce, "MX450, MX550"},
    {75, &gtx, "1630, 1650, 1650 SUPER, 1650 Ti, 1660, 1660 SUPER, 1660 Ti"},
    {75, &rtx, "2060, 2060 SUPER, 2070, 2070 SUPER, 2080, 2080 SUPER, 2080 Ti"},
    {75, &titan, "RTX"},
    {75, &quadro, "RTX 3000, RTX 4000, RTX 5000, RTX 6000=RTX 6000P, RTX 8000=RTX 8000P"},
    {75, &workstation, "T400, T400E, T500, T550, T600, T1000, T1200"},
    {75, &quadro, "T2000"},
    {75, &tesla, "T4, T10=RTX T10, T40"},
    {75, &data_centre, "T4G"},
    {75, &dgx, "DGX Display"},
    {75, &mining, "CMP 30HX, CMP 40HX, CMP 50HX"},

    {80, &data_centre,
     "A100=A100A=A100B=A100D=A100L=A100DX=A100X=A100-PG509-200=A100-PG506-207=A100-PG506-217"},
    {80, &data_centre, "PG506-232, PG509-210, A30=A30X"},
    {80, &data_centre, "A800=A800D=A800DX=A800 Active, AX800"},
    {80, &mining, "CMP 170HX"},
    {86, &rtx, "3090, 2050, 3050, 3050 Ti, 3060, 3060 Ti, 3070, 3070 Ti, 3080, 3080 Ti, 3090 Ti"},
    {86, &geforce, "MX570=MX570 A"},
    {86, &rtx_a, "A400, A500, A1000, A2000, A3000, A4000=A4000H, A4500, A5000, A5500, A6000"},
    {86, &data_centre, "A2, A10, A10G, A10M, A16, A40"},
    {86, &mining, "CMP 70HX, CMP 90HX"},
    {87, &jetson, "Orin, AGX Orin=AGX Orin Industrial, Orin NX=Orin NX Super, Orin Nano=Orin Nano Super"},

    {89, &rtx, "3050 A, 4050, 4060, 4060 Ti, 4070, 4070 SUPER, 4070 Ti, 4070 Ti SUPER, 4080, 4080 SUPER"},
    {89, &rtx, "4090, 4090 D"},
    {89, &rtx_ada, "500, 1000, 2000, 2000E, 3000, 3500, 4000, 4500, 5000, 5880, 6000"},
    {89, &data_centre, "L2, L4, L16, L20, L30, L40, L40G, L40S"},

    {90, &data_centre,
     "H100=H100L=H100XM, H200=H200X, H800=H800L=H800XM, H20=H20-3e=H20B, GH200=Grace Hopper"},

    {100, &data_centre, "B200, B100, GB200"},
    {103, &data_centre, "B300, GB300"},
    {107, &data_centre, "R200=R100=GR100, VR200=Vera Rubin=VR NVL72"},
    {110, &jetson, "Thor, AGX Thor, T4000, T5000"},
    {120, &rtx, "5090, 5050, 5060, 5060 Ti, 5070, 5070 Ti, 5080, 5090 D=5090 D v2"},
    {120, &rtx_pro, "500, 1000, 2000, 3000, 4000, 4500, 5000, 6000, 6000D"},
    {121, &dgx, "GB10=DGX Spark=GB10 (DGX Spark)"},

    {0x803, &instinct, "MI6, MI8"},
    {0x803, &radeon, "R9 Fury, R9 Fury X, R9 Nano"},
    {0x803, &rx, "460, 470, 480, 550, 560, 560X, 570, 580=580 2048SP, 590=590 GME, 640"},
    {0x803, &radeon_pro, "WX 2100, WX 3100, WX 3200, WX 4100, WX 5100, WX 7100"},
    {0x900, &instinct, "MI25=MI25x2"},
    {0x900, &rx, "Vega 56, Vega 64, Vega"},
    {0x900, &radeon, "Vega Frontier"},
    {0x900, &radeon_pro, "V320, V340=V340L, WX 8200, WX 9100, SSG"},
    {0x906, &instinct, "MI50=MI50/MI60=MI60/MI50, MI60"},
    {0x906, &radeon, "VII"},
    {0x906, &radeon_pro, "VII, Vega II=Vega II Duo"},
    {0x908, &instinct, "MI100"},
    {0x90a, &instinct, "MI210, MI200, MI250, MI250X=MI250X/MI250"},
    {0x942, &instinct, "MI300, MI300A, MI300X, MI308X=MI308, MI325X=MI325"},
    {0x950, &instinct, "MI350X=MI350, MI350P, MI355X=MI355"},
    {0x1010, &rx, "5600, 5600 XT, 5700, 5700 XT, 5600M, 5700M"},
    {0x1010, &radeon_pro, "W5700, W5700X"},
    {0x1011, &radeon_pro, "V520, V540"},
    {0x1012, &rx, "5500, 5300, 5300M, 5500 XT, 5500M"},
    {0x1012, &radeon_pro, "W5500, W5300M, W5500M"},
    {0x1013, &radeon, "BC-250"},
    {0x1030, &rx, "6800, 6800 XT, 6900 XT, 6950 XT"},
    {0x1030, &radeon_pro, "V620, W6800, W6800X=W6800X Duo, W6900X"},
    {0x1031, &rx, "6700, 6700 XT, 6750 GRE, 6750 XT, 6700M, 6800M, 6850M XT"},
    {0x1032, &rx, "6600=6600 LE, 6600 XT, 6650 XT, 6750 GRE, 6600M, 6650M, 6650M XT, 6600S, 6700S, 6800S"},
    {0x1032, &radeon_pro, "W6600, W6600M"},
    {0x1033, &radeon, "Steam Deck=Custom 0405=Custom 0932"},
    {0x1034, &rx, "6400, 6300, 6500, 6500 XT, 6300M, 6450M, 6500M, 6550M, 6550S"},
    {0x1034, &radeon_pro, "W6300, W6400, W6300M, W6500M"},
    {0x1035, &radeon, "660M, 680M"},
    {0x1036, &radeon, "610M"},
    {0x1100, &rx, "7900 GRE, 7900 XT, 7900 XTX, 7900M"},
    {0x1100, &radeon_pro, "W7800, W7900=W7900 Dual Slot, W7900D"},
    {0x1101, &rx, "7700, 7700 XT, 7800 XT, 7800M"},
    {0x1101, &radeon_pro, "V710, W7700"},
    {0x1102, &rx, "7600, 7300, 7400, 7600 XT, 7650 GRE, 7600M, 7600M XT, 7600S, 7700S"},
    {0x1102, &radeon_pro, "W7400, W7500, W7600"},
    {0x1103, &radeon, "740M, 760M, 780M"},
    {0x1150, &radeon, "880M, 890M"},
    {0x1151, &radeon, "8040S, 8050S, 8060S=Strix Halo=Ryzen AI Max 395, 8065S"},
    {0x1152, &radeon, "840M, 860M"},
    {0x1153, &radeon, "820M"},
    {0x1200, &rx, "9060, 9050, 9060 XT"},
    {0x1201, &rx, "9070, 9070 GRE, 9070 XT"},
    {0x1201, &radeon, "AI PRO R9700=PRO R9700, AI PRO R9700S=PRO R9700S, AI PRO R9600D=PRO R9600D"},
    {0x1250, &instinct, "MI455X=MI455, MI450=MI450X"},
    {0x1251, &instinct, "MI430X=MI430"},
};

const kf_series *kf_all_series(size_t *count) {
    *count = KF_COUNT(series);
    return series;
}
